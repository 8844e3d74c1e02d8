import { AgyError } from '../errors/agy-error.ts';
import { classify } from '../errors/classify.ts';
import { addUsage, noUsage, type Usage } from '../events/events.ts';
import type { WireEvent } from '../transport/transport.ts';
import { AnswerFilter } from './answer-filter.ts';
import type { PromptReply } from './wire.ts';

/** Reads the model's text and what it costs, and finds the failures that agy sends as text. */
export class AnswerReader {
  /** The model's text has begun, and its size, which follows in every recording, has not come yet. */
  isInModelCall = false;
  private filter = this.newFilter();
  private counted: Usage = noUsage;
  /** The model calls that no reply has counted, and that none may. */
  private estimated: Usage = noUsage;
  private context = 0;
  private hasHadModelCall = false;

  constructor(private readonly emit: (event: WireEvent) => void) {}

  private get usage(): Usage {
    return addUsage(this.counted, this.estimated);
  }

  /** What agy has sent last, with no prompt open, is its own notice and no answer. */
  get endsInNotice(): boolean {
    return this.isInModelCall && this.filter.holdsNotice;
  }

  /** All that has been used since the last call. */
  takeUsage(): Usage {
    const { usage } = this;
    this.counted = this.estimated = noUsage;
    return usage;
  }

  /** A new prompt's reply will not count the model calls before it. */
  startPrompt(): void {
    this.counted = this.usage;
    this.estimated = noUsage;
    this.hasHadModelCall = false;
    this.flush();
  }

  text(chunk: string): void {
    this.isInModelCall = true;
    this.filter.push(chunk);
  }

  /** Shows what was held back, since it has turned out to be the model's. */
  release(): void {
    this.filter.release();
  }

  /** Ends a stretch of text. */
  flush(): void {
    const { filter } = this;
    this.isInModelCall = false;
    this.filter = this.newFilter();
    filter.release();
  }

  /** Only the size of the call is known. What the conversation held before it is taken to come from the cache. */
  modelCall(size: number): void {
    const cacheRead = this.context <= size ? this.context : 0;
    const call: Usage = { ...noUsage, input: size - cacheRead, cacheRead, context: size, isEstimate: true };
    this.estimated = addUsage(this.estimated, call);
    this.context = size;
    this.hasHadModelCall = true;
    this.isInModelCall = false;
    this.emit({ type: 'usage', usage: this.usage });
    this.emit({ type: 'context', tokens: size });
  }

  /** Counts a reply. A steered prompt has several. */
  count({ usage }: PromptReply): void {
    if (!usage) return;
    this.estimated = noUsage;
    this.counted = addUsage(this.counted, {
      input: usage.inputTokens,
      cacheRead: usage.cachedReadTokens,
      cacheWrite: usage.cachedWriteTokens,
      output: usage.outputTokens,
      thinking: usage.thoughtTokens,
      context: this.hasHadModelCall ? this.context : usage.inputTokens + usage.cachedReadTokens + usage.outputTokens,
    });
    this.emit({ type: 'usage', usage: this.usage });
  }

  /** Throws when the last reply, which agy labels `end_turn` either way, was a failure. */
  conclude({ stopReason, usage }: PromptReply): 'done' | 'cancelled' | 'cut' {
    // No recording shows a failure after earlier model calls, so it may come with their usage.
    const failedLate = this.hasHadModelCall && this.isInModelCall && this.filter.holdsKnownFailure;
    if (stopReason !== 'cancelled' && (!usage || failedLate)) this.throwIfFailed();
    if (stopReason === 'max_tokens') this.filter.dropCutNotice();
    this.flush();
    if (stopReason === 'end_turn') return 'done';
    if (stopReason === 'cancelled') return 'cancelled';
    if (stopReason === 'max_tokens') return 'cut';
    if (stopReason === 'refusal')
      throw new AgyError({ kind: 'refused', what: 'The model refused to answer', fix: 'Reword the message.' });
    const what = `agy stopped before it had answered (${stopReason.slice(0, 40)})`;
    throw new AgyError({ kind: 'failed', what, fix: 'Reword the message, or ask it to go on.' });
  }

  /** For an end with no model call to show for its text. */
  throwIfFailed(): void {
    const failure = this.filter.failure();
    if (!failure) return;
    this.filter = this.newFilter();
    this.isInModelCall = false;
    throw classify(failure);
  }

  private newFilter(): AnswerFilter {
    return new AnswerFilter((text) => this.emit({ type: 'text', text }));
  }
}
