import type { Options } from '@opencode-agy/chat';
import { diffOf, readSmallFile, shortPath } from '@opencode-agy/chat';
import type { Step } from '@opencode-agy/engine';
import { diffTool } from '../host.ts';
import { cardOf, resultOf, shownDiff } from './card-shapes.ts';
import type { PartWriter } from './part-writer.ts';

interface Display {
  toolCards: Options['toolCards'];
  hostVersion: 1 | 2;
  directory: string;
  /** The host draws diffs only through our do-nothing tool. */
  viaDiffTool: boolean;
}

/** Shows a turn's steps as the host's own tool cards, which it never runs. */
export class Cards {
  private readonly open = new Map<string, { step: Step; callId: string; toolName: string }>();
  /** Each edited file as it was when its step began. */
  private readonly seen = new Map<string, string | undefined>();
  private count = 0;

  constructor(private readonly display: Display) {}

  get anyOpen(): boolean {
    return this.open.size > 0;
  }

  show(step: Step, out: PartWriter): void {
    const { action } = step;
    if (step.status === 'running' && action.kind === 'edit') this.seen.set(step.id, readSmallFile(action.path));
    // An edit's card is its diff, which is certain only at the end.
    else if (step.status === 'running' && this.wants(step)) this.start(step, out);
    else if (this.wants(step) || this.open.has(step.id)) this.end(step, out);
    if (step.status !== 'running') this.seen.delete(step.id);
  }

  /** The hosts' prompt for an unknown kind has no room for the arguments, so a card shows them. */
  showAsked(step: Step, out: PartWriter): void {
    if (step.action.kind === 'other' && !this.open.has(step.id)) this.start(step, out);
  }

  diff({ id, action }: Step): string | undefined {
    if (action.kind !== 'edit') return undefined;
    return shownDiff(diffOf(action, this.seen.has(id) ? this.seen.get(id) : readSmallFile(action.path)), action.path);
  }

  /** A host would show a card that is open when its step ends as aborted. */
  suspend(out: PartWriter): void {
    for (const { step } of this.open.values()) this.end(step, out);
  }

  private wants({ action, internal }: Step): boolean {
    const { toolCards } = this.display;
    if (toolCards === 'none' || internal) return false;
    return toolCards === 'all' ? action.kind !== 'other' : action.kind === 'command' || action.kind === 'edit';
  }

  private start(step: Step, out: PartWriter): { callId: string; toolName: string } {
    const { toolName, input } = cardOf(step, this.display.hostVersion, this.display.directory);
    // OpenCode 1 takes three equal calls in a row for a loop, and prompts.
    const numbered = this.display.hostVersion === 1 ? { ...input, n: [++this.count] } : input;
    const card = { step, toolName, callId: out.providerCall(toolName, numbered) };
    this.open.set(step.id, card);
    return card;
  }

  private end(step: Step, out: PartWriter): void {
    const diff = step.status === 'done' ? this.diff(step) : undefined;
    if (diff && step.action.kind === 'edit' && this.display.viaDiffTool) {
      out.hostCall(diffTool, { file: shortPath(step.action.path, this.display.directory), patch: diff });
      return;
    }
    const { callId, toolName } = this.open.get(step.id) ?? this.start(step, out);
    this.open.delete(step.id);
    out.providerResult(callId, toolName, resultOf(step, this.display.hostVersion, diff));
  }
}
