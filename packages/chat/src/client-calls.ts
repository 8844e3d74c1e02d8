import { randomUUID } from 'node:crypto';
import type { ToolResult } from '@opencode-agy/engine';
import type { ChatEvent } from './request.ts';

type CallEvent = Extract<ChatEvent, { type: 'call' }>;

export const toolFailure = (text: string): ToolResult => ({ content: [{ type: 'text', text }], isError: true });

export const newCall = (name: string, input: object): CallEvent => ({
  type: 'call',
  id: `agy_${randomUUID().replaceAll('-', '').slice(0, 24)}`,
  name,
  input,
});

/** The calls of the client's tools that agy is waiting for. Their results come with the client's next request. */
export class ClientCalls {
  private readonly open = new Map<string, { call: CallEvent; respond(result: ToolResult): void }>();

  get isEmpty(): boolean {
    return this.open.size === 0;
  }

  get events(): CallEvent[] {
    return [...this.open.values()].map(({ call }) => call);
  }

  add(name: string, input: object, respond: (result: ToolResult) => void): CallEvent {
    const call = newCall(name, input);
    this.open.set(call.id, { call, respond });
    return call;
  }

  isAnsweredBy(results?: Map<string, ToolResult>): boolean {
    return [...this.open.keys()].some((id) => results?.has(id));
  }

  /** `unsent` are calls that the client has yet to see, which stay open. */
  settle(results?: Map<string, ToolResult>, unsent: ChatEvent[] = []): void {
    for (const [id, { call, respond }] of this.open) {
      if (unsent.includes(call)) continue;
      this.open.delete(id);
      respond(results?.get(id) ?? toolFailure('The client gave no result for this call.'));
    }
  }
}
