/** Cuts a text that comes in pieces at its first stop sequence. agy has no setting for them. */
export class StopSequences {
  found?: string;
  private held = '';
  private readonly sequences: string[];
  private readonly longest: number;

  constructor(sequences: string[] = []) {
    this.sequences = sequences.filter(Boolean);
    this.longest = this.sequences.reduce((most, { length }) => Math.max(most, length), 0);
  }

  /** What can be shown now. An end that may be the start of a sequence is held back. */
  pass(piece: string): string {
    if (this.longest === 0) return piece;
    const text = this.release() + piece;
    const endOf = (sequence: string): number => text.indexOf(sequence) + sequence.length;
    [this.found] = this.sequences.filter((sequence) => text.includes(sequence)).sort((a, b) => endOf(a) - endOf(b));
    if (this.found) return text.slice(0, text.indexOf(this.found));
    let at = Math.max(0, text.length - this.longest);
    while (!this.sequences.some((sequence) => sequence.startsWith(text.slice(at)))) at++;
    this.held = text.slice(at);
    return text.slice(0, at);
  }

  /** What is held back, for when the text has ended. */
  release(): string {
    const { held } = this;
    this.held = '';
    return held;
  }
}
