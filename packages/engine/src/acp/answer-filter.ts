import { isKnownFailure } from '../errors/classify.ts';

const cutNotice = 'Your previous response was cut off because it exceeded the output token limit';
const longestNotice = 4096;

/**
 * agy sends its own notices as if they were the model's text. What may be one is held back until the end of the
 * prompt, or the next step, shows whose words they were.
 */
export class AnswerFilter {
  private held = '';
  private tail = '';
  private atLineStart = true;

  constructor(private readonly show: (text: string) => void) {}

  push(chunk: string): void {
    if (this.held || mayStartNotice(chunk, this.atLineStart)) this.held += chunk;
    else this.show(chunk);
    if (chunk) this.atLineStart = chunk.endsWith('\n');
    this.tail += chunk;
    if (this.tail.length > 2 * longestNotice) this.tail = this.tail.slice(-longestNotice);
    if (this.held && (this.held.length > longestNotice || !mayBeNotice(this.held))) this.release();
  }

  release(): void {
    if (this.held) this.show(this.held);
    this.held = '';
  }

  /** At the output limit, what was held is agy's note to the model. */
  dropCutNotice(): void {
    if (this.held.includes(cutNotice)) this.held = '';
  }

  /** agy's account of a failure, for a prompt that ended with no model call to show for its text. */
  failure(): string | undefined {
    const text = `\n${this.tail}`;
    const start = text.lastIndexOf('\n⚠ ');
    if (start >= 0) return text.slice(start + 3).trim();
    // Some versions give a suspension as a bare sentence.
    return this.tail.length < 1000 && isKnownFailure(this.tail) ? this.tail.trim() : undefined;
  }

  get holdsNotice(): boolean {
    return /^\n⚠ .*\n$/s.test(this.held);
  }

  get holdsKnownFailure(): boolean {
    return this.holdsNotice && isKnownFailure(this.held);
  }
}

function mayStartNotice(chunk: string, atLineStart: boolean): boolean {
  return chunk.startsWith('\n⚠') || (atLineStart && chunk.startsWith('⚠')) || chunk.trimStart().startsWith(cutNotice);
}

// A model's warning sign is nearly always the emoji, which has a variation selector after it.
const mayBeNotice = (held: string): boolean => !/^\n?⚠[^ ]/.test(held);
