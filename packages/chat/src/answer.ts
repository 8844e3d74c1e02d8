import type { Review, TurnEnd } from '@opencode-agy/engine';
import type { Chat } from './chat.ts';
import type { Binding } from './history/bindings.ts';
import { TextHash } from './history/hashes.ts';
import { JsonAnswer } from './json/json-answer.ts';
import type { ChatRequest, WorkEvent } from './request.ts';

/** agy's text for one message. It is held back if it must fit a schema, and hashed to be recognised in later requests. */
export class Answer {
  /** Set once the message has been sent. */
  binding?: Binding;
  private hash = new TextHash();
  /** Set while a prompted turn with a schema runs. */
  private json?: JsonAnswer;

  constructor(private readonly show: (event: WorkEvent) => void) {}

  /** Gives the engine's check of the answer, if there is a schema. */
  begin({ history, jsonSchema }: ChatRequest): Promise<Review> | undefined {
    this.binding = undefined;
    // When agy is asked to go on, the start of the answer is already on the screen.
    const shown = history.answersMayChange ? history.entries.at(-1)?.answer() : undefined;
    for (const part of shown ?? []) if (part.type === 'text') this.hash.add(part.text);
    this.json = jsonSchema && new JsonAnswer(jsonSchema, this.show);
    return this.json?.review;
  }

  /** Whether the event is to be shown now. */
  admits(event: WorkEvent, chat: Chat | undefined): boolean {
    if (event.type === 'step' && event.step.status === 'running' && !event.step.subagent) this.json?.release();
    if (event.type !== 'text') return true;
    if (this.json) this.json.add(event.text);
    else if (chat?.request.history.answersMayChange !== false) this.hash.add(event.text);
    return !this.json;
  }

  /** Shows the JSON, unless a later message has made it stale. JSON that does not fit makes the end a failure. */
  finish(given: TurnEnd, isStale: boolean): TurnEnd {
    const { end, json } = this.json?.finish(given) ?? { end: given };
    this.json = undefined;
    if (json && !isStale) this.show({ type: 'text', text: json });
    return end;
  }

  noteIn(chat: Chat, isComplete: boolean): void {
    if (this.binding && chat.request.history.answersMayChange) chat.noteAnswer(this.binding, this.hash, isComplete);
  }

  forgetText(): void {
    this.hash = new TextHash();
  }
}
