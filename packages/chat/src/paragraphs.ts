/** Keeps two answers that share a response from running together. agy puts nothing between them. */
export class Paragraphs {
  /** The response has text, with no blank line after it. */
  isOpen = false;
  /** The next text may begin another answer. */
  wantsBreak = false;

  /** The response's next text, after a blank line if it needs one. */
  add(text: string): string {
    const needsBreak = this.isOpen && this.wantsBreak && !text.startsWith('\n');
    this.wantsBreak = false;
    this.isOpen = !text.endsWith('\n\n');
    return needsBreak ? `\n\n${text}` : text;
  }
}
