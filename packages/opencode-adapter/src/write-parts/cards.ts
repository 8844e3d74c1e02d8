import type { ChatStep, Options } from '@opencode-agy/chat';
import type { Action, ChecklistItem, Step } from '@opencode-agy/engine';
import { promiseResult } from './card-results.ts';
import { asProviderResult, type Card, type CardResult, cardOf, resultOf } from './card-shapes.ts';
import type { PartWriter } from './part-writer.ts';

interface Display {
  toolCards: Options['toolCards'];
  hostVersion: 1 | 2;
  watchesForLoops: boolean;
  /** Whether the host would run our card tool in the step that is being written. */
  hasCardTool(): boolean;
}

type EndCard = (result: CardResult) => void;

const kindsShown: Record<Options['toolCards'], Action['kind'][]> = {
  none: [],
  changes: ['command', 'edit'],
  all: ['command', 'edit', 'read', 'search', 'fetch', 'web-search', 'subagent'],
};

/** Shows a turn's steps as the host's own tool cards, whose tools it never runs. */
export class Cards {
  private readonly open = new Map<string, { step: ChatStep; end: EndCard }>();
  private lastCall?: string;

  constructor(private readonly display: Display) {}

  get anyOpen(): boolean {
    return this.open.size > 0;
  }

  show(step: ChatStep, out: PartWriter): void {
    if (step.status !== 'running') return this.wants(step) || this.open.has(step.id) ? this.end(step, out) : undefined;
    // An edit's card is its diff, which is certain only at the end.
    if (step.action.kind !== 'edit' && this.wants(step)) this.start(step, out);
  }

  /** The hosts' prompt for an unknown kind has no room for the arguments, so a card shows them. */
  showAsked(step: ChatStep, out: PartWriter): void {
    if (step.action.kind === 'other' || step.action.kind === 'timer') this.start(step, out);
  }

  /** OpenCode 2 has no todo tool to call, but fills its todo list from the last card of that name. */
  showChecklist(items: ChecklistItem[], out: PartWriter): void {
    const todos = items.map(({ text, status }) => ({ content: text, status }));
    this.call({ toolName: 'todowrite', input: { todos } }, out)({ text: 'done' });
  }

  /** Comes before each end of a host's step: OpenCode 1 shows an open card as aborted, and OpenCode 2 waits for it. */
  suspend(out: PartWriter): void {
    for (const { step } of this.open.values()) this.end(step, out);
  }

  /** A subagent's step gets its card only later, from the transcript. */
  showsAtOnce(step: Step): boolean {
    return !step.subagent && this.wants(step);
  }

  private wants({ action, internal }: Step): boolean {
    return !internal && kindsShown[this.display.toolCards].includes(action.kind);
  }

  private start(step: ChatStep, out: PartWriter): EndCard {
    const { hostVersion } = this.display;
    const end = this.open.get(step.id)?.end ?? this.call(cardOf(step, hostVersion, step.directory), out);
    this.open.set(step.id, { step, end });
    return end;
  }

  private end(step: ChatStep, out: PartWriter): void {
    this.start(step, out)(resultOf(step, this.display.hostVersion, step.directory));
    this.open.delete(step.id);
  }

  private call({ toolName, input }: Card, out: PartWriter): EndCard {
    const { hostVersion, hasCardTool } = this.display;
    // OpenCode 2 draws no diff for a call that the provider has run, and cannot pass such a call to other providers.
    if (hasCardTool()) return promiseResult(out.hostCall(toolName, input));
    // OpenCode 1 takes three equal calls with no other part between them for a loop, and prompts.
    const call = JSON.stringify([toolName, input]);
    if (this.display.watchesForLoops && call === this.lastCall) out.spacer();
    this.lastCall = call;
    const callId = out.providerCall(toolName, input);
    return (result) => out.providerResult(callId, toolName, asProviderResult(result, hostVersion));
  }
}
