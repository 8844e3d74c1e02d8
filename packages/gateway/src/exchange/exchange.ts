import { randomUUID } from 'node:crypto';
import type { ChatEvent, Client } from '@opencode-agy/chat';
import type { Usage } from '@opencode-agy/engine';
import { Failure } from '../format/failure.ts';
import type { Block, Ending } from '../format/format.ts';
import { estimateTokens } from './count-tokens.ts';
import type { Identity } from './identify.ts';
import { type ToolNames, toCall } from './offer-tools.ts';
import { stepSeparator } from './read-screen.ts';
import type { StopSequences } from './stop-sequences.ts';

/** No model writes this much. It bounds what a reader that has stalled can cost. */
const maxCharacters = 32 * 1024 * 1024;

/** Left to themselves, Codex tries a failure again for 25 s, and pi for less. Claude Code obeys `x-should-retry`. */
const retryLoopMs = 30_000;

/** What a request demands and agy has no setting for. */
interface Demands {
  mustCall: boolean;
  stops: StopSequences;
}

/** What agy's turn was given, and keeps until it ends. */
export interface TurnSetup {
  tools: ToolNames;
  model: string;
  /** As JSON. */
  schema?: string;
}

/** The answer to one request. It is written at agy's pace, and any number of connections read it at theirs. */
export class Exchange {
  readonly id = randomUUID().replaceAll('-', '');
  /** A passage comes in several pieces. */
  readonly pieces: Block[] = [];
  readonly notices: string[] = [];
  outcome?: Ending | Failure;
  /** Why agy had to be told the chat afresh. */
  reseed?: string;
  /** Its turn holds this until a later request takes the turn over. */
  client?: Client;
  /** agy may have the request. */
  wasSent = false;
  /** A later request has taken over its turn, or has brought agy the results of its calls. */
  isContinued = false;
  /** A connection has taken all of it. */
  wasDelivered = false;
  characters = 0;
  private endedAt = Number.POSITIVE_INFINITY;
  private readonly stopper = new AbortController();
  private readonly readers = new Set<() => void>();
  private shownNotices = 0;
  private hasText = false;
  private contextTokens?: number;

  /** `earlierTokens` is set if the turn began in an earlier exchange. */
  constructor(
    readonly setup: TurnSetup,
    readonly inputTokens: number,
    private readonly demands: Demands,
    private readonly earlierTokens?: number,
  ) {}

  get signal(): AbortSignal {
    return this.stopper.signal;
  }

  /** Whether the same request, coming now, asks for another try rather than for this outcome. */
  isUnfinished({ isRetry }: Identity): boolean {
    if (!(this.outcome instanceof Failure)) return false;
    return this.outcome.code === 'stopped' || (!isRetry && Date.now() - this.endedAt > retryLoopMs);
  }

  get text(): string {
    return this.pieces.map((piece) => (piece.type === 'text' ? piece.text : '')).join('');
  }

  get knownTokens(): number {
    return this.contextTokens ?? this.earlierTokens ?? 0;
  }

  /** Ends the turn, whether it is running or waiting for the client's tools. */
  stop(): void {
    this.stopper.abort();
  }

  /** `wake` is called at each change. When the last reader leaves before the end, the turn is stopped. */
  join(wake: () => void): () => void {
    this.readers.add(wake);
    return () => {
      this.readers.delete(wake);
      if (this.readers.size === 0 && !this.outcome) this.stop();
    };
  }

  /** Never rejects. */
  async follow(send: () => AsyncIterable<ChatEvent[]>, explain: (error: unknown) => Failure): Promise<void> {
    try {
      for await (const events of send()) {
        for (const event of events) if (!this.outcome) this.read(event, explain);
        if (this.characters > maxCharacters) throw new Failure(502, 'too-long', "agy's answer has passed 32 MB.");
        if (this.outcome) break;
        this.wake();
      }
    } catch (error) {
      this.wasSent ||= this.pieces.length > 0;
      this.outcome = explain(error);
      this.stop();
    }
    this.endedAt = Date.now();
    this.wake();
  }

  add(piece: Block): void {
    if (piece.type !== 'call' && !piece.text) return;
    // Clients take the last block for the answer, so nothing that is thought goes after the text.
    if (!this.hasText) {
      for (const text of this.notices.slice(this.shownNotices))
        this.pieces.push({ type: 'thought', text: `${text}\n` });
      this.shownNotices = this.notices.length;
    } else if (piece.type === 'thought') return;
    this.hasText ||= piece.type === 'text';
    this.characters += piece.type === 'call' ? piece.input.length : piece.text.length;
    this.pieces.push(piece);
  }

  private read(event: ChatEvent, explain: (error: unknown) => Failure): void {
    if (['call', 'pause', 'end'].includes(event.type)) this.add({ type: 'text', text: this.demands.stops.release() });
    if (event.type === 'text') this.readText(event.text);
    else if (event.type === 'thought') this.add(event);
    else if (event.type === 'call') this.add(toCall(this.setup.tools, event));
    else if (event.type === 'notice') this.notices.push(event.text);
    else if (event.type === 'context') this.contextTokens = event.tokens;
    else if (event.type === 'pause') {
      this.wasSent = true;
      this.outcome = { reason: 'calls', tokens: this.tokens() };
    } else if (event.type === 'end') {
      this.wasSent = event.conversationId !== undefined;
      this.contextTokens = event.usage.context || this.contextTokens;
      if (event.error) this.outcome = explain(event.error);
      else if (event.outcome !== 'done') this.outcome = new Failure(409, 'stopped', 'The turn was stopped.');
      else if (this.demands.mustCall && !event.isCut)
        this.outcome = new Failure(502, 'bad-output', 'The model did not call the required tool.');
      else this.outcome = { reason: event.isCut ? 'cut' : 'done', tokens: this.tokens(event.usage) };
    }
  }

  private readText(text: string): void {
    const { stops } = this.demands;
    const opensLaterStep = this.earlierTokens !== undefined && !this.hasText && text.startsWith(stepSeparator);
    this.add({ type: 'text', text: stops.pass(opensLaterStep ? text.slice(stepSeparator.length) : text) });
    if (!stops.found) return;
    this.wasSent = true;
    this.outcome = { reason: 'done', stopSequence: stops.found, tokens: this.tokens() };
    this.stop();
  }

  /** agy reports the context's size after each model call, but the rest only as sums over the whole turn. */
  private tokens(ofTurn?: Usage): Ending['tokens'] {
    const usage = this.earlierTokens === undefined ? ofTurn : undefined;
    const written = usage?.output || estimateTokens(this.characters);
    const context = this.contextTokens ?? Math.max(this.earlierTokens ?? 0, this.inputTokens) + written;
    const output = Math.min(written, context);
    const input = context - output;
    return {
      input,
      output,
      cached: Math.min(usage?.cacheRead ?? 0, input),
      thinking: Math.min(usage?.thinking ?? 0, output),
    };
  }

  private wake(): void {
    for (const wake of this.readers) wake();
  }
}
