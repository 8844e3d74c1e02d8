import { Readable, Writable } from 'node:stream';
import {
  type AnyMessage,
  type ClientConnection,
  client,
  MessageTooLargeError,
  ndJsonStream,
  RequestError,
} from '@agentclientprotocol/sdk';
import { AgyError } from '../errors/agy-error.ts';
import { classify } from '../errors/classify.ts';
import type { AgyProcess } from '../process/agy-process.ts';
import { type PermissionParams, permissionRequest, type QuestionParams, questionForm, type Update } from './wire.ts';

export interface Handlers {
  update(sessionId: string, update: Update): void;
  permission(params: PermissionParams): Promise<object>;
  question(params: QuestionParams): Promise<object>;
  oversizeLine(): void;
}

/** JSON-RPC with one `agy acp`, with every failure as an AgyError. */
export class Connection {
  private readonly rpc: ClientConnection;
  private lastId = 0;

  constructor(
    private readonly agy: AgyProcess,
    private readonly handlers: Handlers,
  ) {
    const { readable, writable } = ndJsonStream(Writable.toWeb(agy.child.stdin), Readable.toWeb(agy.child.stdout));
    const messages = readable.getReader();
    // Our own parsers, because the SDK's drop the fields that agy adds.
    this.rpc = client({ name: 'opencode-agy-provider' })
      .onRequest('session/request_permission', permissionRequest, ({ params }) => handlers.permission(params))
      .onRequest('elicitation/create', questionForm, ({ params }) => handlers.question(params))
      .connect({
        writable,
        readable: new ReadableStream({ pull: (out) => this.forward(messages, out) }, { highWaterMark: 0 }),
      });
    void agy.ended.then((error) => this.rpc.close(error));
  }

  async request(method: string, params: object): Promise<unknown> {
    this.lastId++;
    try {
      return await this.rpc.agent.request(method, params);
    } catch (error) {
      if (error instanceof RequestError && !this.rpc.signal.aborted)
        throw classify(this.explain(error), this.agy.log.path);
      if (AgyError.is(error)) throw error;
      void this.agy.stop();
      throw await this.agy.ended;
    }
  }

  notify(method: string, params: object): void {
    this.rpc.agent.notify(method, params).catch(() => {});
  }

  /** Takes updates ahead of the SDK's dispatcher, which spends a turn of the event loop on each message. */
  private async forward(
    messages: ReadableStreamDefaultReader<AnyMessage>,
    out: ReadableStreamDefaultController<AnyMessage>,
  ): Promise<void> {
    try {
      for (;;) {
        const { value, done } = await messages.read();
        if (done) return out.close();
        const { id, method, params } = value as {
          id?: unknown;
          method?: unknown;
          params?: { sessionId?: unknown; update?: Update };
        };
        if (method === 'session/update' && params?.update)
          this.handlers.update(String(params.sessionId), params.update);
        // The SDK would print other junk to the console, across OpenCode's screen.
        else if (method ? id !== undefined : typeof id === 'number' && id <= this.lastId) return out.enqueue(value);
      }
    } catch (error) {
      if (error instanceof MessageTooLargeError) this.handlers.oversizeLine();
      throw error;
    }
  }

  /** agy also answers "Authentication required" when the network is down; then its stderr says so. */
  private explain({ code, message }: RequestError): string {
    const network = this.agy.diagnostics.findLast((line) => classify(line).kind === 'network');
    return code === -32000 && network ? `${message}: ${network}` : message;
  }
}
