import type { ChatEvent, Options, Response } from '@opencode-agy/chat';
import { type ChecklistItem, oneLine, plainText } from '@opencode-agy/engine';
import { type Caller, cardTool, hasTool, jsonTool } from '../host.ts';
import { AnswerText } from './answer-text.ts';
import { Cards } from './cards.ts';
import { JobLines } from './job-lines.ts';
import type { PartWriter } from './part-writer.ts';
import { stepLine } from './progress-lines.ts';

export interface Screen {
  hostVersion?: 1 | 2;
  /** The tools that the host would run in this step. */
  tools: Caller['tools'];
  toolCards: Options['toolCards'];
  hasPlugin: boolean;
  /** The model's context size, while the host's meter still shows nothing. */
  contextLimit?: number;
}

/** A turn can take several of the host's steps, and its cards and text go on from one to the next. */
const writers = new WeakMap<object, TurnWriter>();

/** Writes a response as one of the host's steps, and yields after each batch of events. */
export async function* writeResponse(response: Response, out: PartWriter, screen: Screen): AsyncGenerator<void> {
  const writer = writers.get(response.turn) ?? new TurnWriter(screen);
  writers.set(response.turn, writer);
  writer.screen = screen;
  try {
    for await (const events of response) {
      for (const [place, event] of events.entries()) {
        const context = writer.contextToShow(event);
        if (context || writer.belongsInNextStep(event, out)) {
          await response.pause(events.slice(place));
          writer.closeCards(out);
          return out.pause(context);
        }
        writer.write(event, out);
      }
      yield;
    }
  } finally {
    writer.closeCards(out);
  }
}

class TurnWriter {
  private readonly answer: AnswerText;
  private readonly cards: Cards;
  private readonly jobs: JobLines;
  private checklist?: string;
  private context?: number;
  private hasEndedStep = false;
  /** The answer, where the host wants it as the input of a tool. */
  private json?: string;

  /** `screen` is that of the step that is being written. */
  constructor(public screen: Screen) {
    const { hostVersion, toolCards } = screen;
    const hasCardTool = (): boolean => hostVersion === 2 && this.canCall(cardTool);
    this.answer = new AnswerText(hostVersion !== undefined);
    this.cards = new Cards({
      toolCards,
      hostVersion: hostVersion ?? 1,
      watchesForLoops: hostVersion === 1,
      hasCardTool,
    });
    this.jobs = new JobLines(hostVersion !== undefined);
  }

  /** A host that has run a tool always calls again. The answer goes in that step, which would else be empty. */
  belongsInNextStep(event: ChatEvent, out: PartWriter): boolean {
    if (!out.calledHost) return false;
    return event.type === 'end' ? event.outcome !== 'cancelled' : event.type === 'text' && !this.cards.anyOpen;
  }

  /**
   * A host moves its meter only when a step ends, so a chat's first turn ends one after agy's first. Later turns do
   * not, and nor does a large context, since a host may also compact then, which would end agy's turn.
   */
  contextToShow(event: ChatEvent): number | undefined {
    const { context, screen } = this;
    const goesOn = event.type === 'thought' || (event.type === 'step' && event.step.status === 'running');
    if (!context || !goesOn || !this.hasEndedStep || this.cards.anyOpen) return undefined;
    this.context = undefined;
    return context < (screen.contextLimit ?? 0) / 2 ? context : undefined;
  }

  write(event: ChatEvent, out: PartWriter): void {
    switch (event.type) {
      case 'text':
        if (this.screen.hostVersion === 1 && hasTool(this.screen, jsonTool)) this.json = event.text;
        else out.text(this.answer.push(event.text));
        return;
      case 'thought':
        return out.thought(plainText(event.text));
      case 'progress':
        return event.text.startsWith('… Waiting')
          ? out.heading(plainText(event.text))
          : out.line(plainText(event.text));
      case 'notice':
        return out.notice(event.text, { isOnCard: event.denied && this.cards.showsAtOnce(event.denied) });
      case 'step':
        this.hasEndedStep ||= event.step.status !== 'running';
        out.line(stepLine(event.step));
        return this.cards.show(event.step, out);
      case 'judging':
        return this.screen.hasPlugin && !event.step.subagent ? this.cards.showAsked(event.step, out) : undefined;
      case 'job':
        return this.jobs.write(event.job, out);
      case 'checklist':
        return this.writeChecklist(event.items, out);
      case 'context':
        this.context = event.tokens;
        return;
      case 'call':
        return void out.hostCall(event.name, event.input, event.id);
      case 'pause':
        this.cards.suspend(out);
        return out.pause();
      case 'end':
        this.cards.suspend(out);
        if (this.json && event.outcome === 'done') out.hostCall(jsonTool, JSON.parse(this.json));
        return out.finish(event);
    }
  }

  closeCards(out: PartWriter): void {
    this.cards.suspend(out);
  }

  private writeChecklist(items: ChecklistItem[], out: PartWriter): void {
    const todos = items.map(({ text, status }) => ({ content: oneLine(text, 300), status, priority: 'medium' }));
    // OpenCode 1 takes three equal calls in a row for a loop, and prompts.
    if (this.checklist === JSON.stringify(todos)) return;
    this.checklist = JSON.stringify(todos);
    const { hostVersion } = this.screen;
    // It keeps the list only when it runs the tool itself.
    if (hostVersion === 1 && this.canCall('todowrite')) out.hostCall('todowrite', { todos });
    else if (hostVersion) this.cards.showChecklist(items, out);
    else for (const { content, status } of todos) out.line(`▸ checklist (${status}): ${content}`);
  }

  private canCall(tool: string): boolean {
    return this.screen.hasPlugin && hasTool(this.screen, tool);
  }
}
