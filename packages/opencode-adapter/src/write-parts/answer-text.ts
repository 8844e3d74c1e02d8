import { plainText } from '@opencode-agy/engine';
import { answerTail } from '../history/match.ts';

/** Tidies an answer as it streams: CRLF becomes LF, and whitespace waits until more text follows it. */
export class AnswerText {
  /** The end of what has been shown. */
  tail = '';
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
    this.tail = (this.tail + text.slice(-answerTail)).slice(-answerTail);
    return text;
  }
}
