import { plainText } from '@opencode-agy/engine';

/**
 * Tidies an answer for a host's screen as it streams: CRLF becomes LF, whitespace waits until more text follows it,
 * and control sequences go, which `opencode run` would print as they are.
 */
export class AnswerText {
  private space = '';

  /** A program gets the text as it is, since it may write it to a file. */
  constructor(private readonly forTerminal: boolean) {}

  push(chunk: string): string {
    if (!this.forTerminal) return chunk;
    const body = chunk.trimEnd();
    if (!body) {
      this.space += chunk;
      return '';
    }
    const text = plainText((this.space + body).replaceAll('\r\n', '\n'));
    this.space = chunk.slice(body.length);
    return text;
  }
}
