import type { ServerResponse } from 'node:http';
import type { Exchange } from '../exchange/exchange.ts';
import { Failure } from '../format/failure.ts';
import type { Block, Ending, EventWriter, Format, Head, Prompt } from '../format/format.ts';

/** Clients hang up after 300 s of silence. */
const keepAliveMs = 15_000;

export function sendJson(response: ServerResponse, value: object, status = 200): void {
  response.statusCode = status;
  if (!response.headersSent) response.setHeader('content-type', 'application/json');
  response.end(JSON.stringify(value));
}

export function sendFailure(response: ServerResponse, format: Format, failure: Failure): void {
  const { status, resetsAt } = failure;
  // The engine has already tried again where that is safe.
  response.setHeader('x-should-retry', 'false');
  if (resetsAt) response.setHeader('retry-after', Math.max(1, Math.ceil((resetsAt - Date.now()) / 1000)));
  sendJson(response, format.error(failure), status);
}

/** Sends an exchange to one connection. Resolves when it is sent, or the connection has closed. */
export function respond(response: ServerResponse, format: Format, prompt: Prompt, exchange: Exchange): Promise<void> {
  const { id, inputTokens } = exchange;
  const head = { id, inputTokens, model: prompt.model, createdAt: Math.floor(Date.now() / 1000) };
  const reply = new Reply(response, format, prompt, head);
  return new Promise((resolve) => {
    const catchUp = (): void => {
      if (response.writableEnded || response.writableNeedDrain) return;
      reply.add(exchange.pieces, exchange.outcome);
      if (response.writableEnded) finish();
    };
    const leave = exchange.join(catchUp);
    const pings = prompt.isStreamed ? setInterval(() => reply.ping(), keepAliveMs) : undefined;
    const finish = (): void => {
      clearInterval(pings);
      leave();
      resolve();
    };
    // Node also finishes a response whose connection broke during the last write.
    response.on('finish', () => (exchange.wasDelivered ||= !response.req.socket.destroyed));
    response.on('close', finish).on('drain', catchUp);
    if (response.destroyed) finish();
    else catchUp();
  });
}

/** Joins pieces into blocks. The status line waits for the first, so that a failure before it has its own status. */
class Reply {
  private readonly blocks: Block[] = [];
  private readonly writer?: EventWriter;
  private taken = 0;

  constructor(
    private readonly response: ServerResponse,
    private readonly format: Format,
    private readonly prompt: Prompt,
    private readonly head: Head,
  ) {
    if (prompt.isStreamed) this.writer = format.stream(head);
  }

  add(pieces: Block[], outcome?: Ending | Failure): void {
    const { response, format, writer, blocks } = this;
    const fresh = pieces.slice(this.taken).filter(({ type }) => type !== 'thought' || this.prompt.showsThinking);
    this.taken = pieces.length;
    const isStream = response.headersSent || (writer && (fresh.length > 0 || format.failsInStream));
    if (outcome instanceof Failure && !isStream) return sendFailure(response, format, outcome);
    if (fresh.length === 0 && !outcome) return;
    const events = this.start() + fresh.map((piece) => this.join(piece)).join('');
    if (!outcome) return void (writer && response.write(events));
    if (outcome instanceof Failure) response.end(events + this.closeBlock() + writer?.fail(outcome));
    else if (writer) response.end(events + this.closeBlock() + writer.finish(blocks, outcome));
    else sendJson(response, format.whole(this.head, blocks, outcome));
  }

  ping(): void {
    if (!this.response.writableNeedDrain) this.response.write(this.start() + this.writer?.ping());
  }

  private start(): string {
    if (!this.writer || this.response.headersSent) return '';
    this.response.writeHead(200, { 'content-type': 'text/event-stream', 'cache-control': 'no-cache' });
    return this.writer.start();
  }

  private join(piece: Block): string {
    const { blocks, writer } = this;
    let events = '';
    if (piece.type === 'call' || piece.type !== blocks.at(-1)?.type) {
      const block = piece.type === 'call' ? piece : { type: piece.type, text: '' };
      events = this.closeBlock() + (writer?.open(block, blocks.length) ?? '');
      blocks.push(block);
    }
    const open = blocks.at(-1);
    if (piece.type === 'call' || !open || open.type === 'call') return events;
    open.text += piece.text;
    return events + (writer?.add(piece, blocks.length - 1) ?? '');
  }

  private closeBlock(): string {
    const open = this.blocks.at(-1);
    return (open && this.writer?.close(open, this.blocks.length - 1)) ?? '';
  }
}
