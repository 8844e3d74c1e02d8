/**
 * The text of one turn, each character once. agy can cut a delta inside a character, while the result has the text
 * intact. So from the first damaged delta on, the text is taken from there.
 */
export class Answer {
  private shown = '';
  private held = '';

  /** `holdsAll` is for a turn whose real answer is in its result. */
  constructor(private readonly holdsAll: boolean) {}

  /** The text to show now. */
  push(delta: string): string {
    if (this.holdsAll || this.held || delta.includes('\uFFFD')) {
      this.held += delta;
      return '';
    }
    this.shown += delta;
    return delta;
  }

  /** The text that is still to be shown, given the result's. */
  rest(response = ''): string {
    const start = [this.shown, this.shown.replaceAll('\r\n', '\n')].find((text) => response.startsWith(text));
    const rest = start === undefined ? '' : response.slice(start.length);
    if (this.held) return rest || this.held;
    return rest.trim() ? rest : '';
  }
}
