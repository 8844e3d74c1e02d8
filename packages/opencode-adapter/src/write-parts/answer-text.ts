import { plainText } from '@opencode-agy/engine';

/** Tidies an answer as it streams: CRLF becomes LF, and whitespace waits until more text follows it. */
export class AnswerText {
  private space = '';

  /** `forTerminal` also removes control sequences, which `opencode run` would print as they are. */
  constructor(private readonly forTerminal: boolean) {}

  push(chunk: string): string {
    const body = chunk.trimEnd();
    if (!body) {
      this.space += chunk;
      return '';
    }
    const joined = (this.space + body).replaceAll('\r\n', '\n');
    const text = this.forTerminal ? plainText(joined) : joined;
    this.space = chunk.slice(body.length);
    return text;
  }
}
