import type { Socket } from 'node:net';
import { Server } from '@modelcontextprotocol/sdk/server/index.js';
import { StdioServerTransport } from '@modelcontextprotocol/sdk/server/stdio.js';
import {
  CallToolRequestSchema,
  CancelledNotificationSchema,
  ListToolsRequestSchema,
} from '@modelcontextprotocol/sdk/types.js';
import { AjvJsonSchemaValidator } from '@modelcontextprotocol/sdk/validation/ajv';
import type { ToolResult } from '../events/events.ts';
import { serverName } from './tool-list.ts';

interface Tools {
  list(): object[];
  /** `caller` is the conversation that agy names, and `gone` fires when agy gives up on the answer. */
  call(caller: string, name: string, input: Record<string, unknown>, gone: AbortSignal): Promise<ToolResult>;
}

const rememberedCalls = 100;
/** Shared, because each takes milliseconds to make. */
const jsonSchemaValidator = new AjvJsonSchemaValidator();

/** Speaks MCP on one connection, until it ends. */
export function serveMcp(socket: Socket, tools: Tools): void {
  // The SDK forgets a call once it is answered, but agy's cancel can cross the answer.
  const latest = new Map<unknown, AbortController>();
  const unanswered = new Set<AbortController>();
  const server = new Server({ name: serverName, version: '1' }, { capabilities: { tools: {} }, jsonSchemaValidator });
  server.setRequestHandler(ListToolsRequestSchema, () => ({ tools: tools.list() }));
  server.setNotificationHandler(CancelledNotificationSchema, ({ params }) => latest.get(params.requestId)?.abort());
  server.setRequestHandler(CallToolRequestSchema, async ({ params }, { requestId }) => {
    const gone = new AbortController();
    latest.set(requestId, gone);
    if (latest.size > rememberedCalls) latest.delete(latest.keys().next().value);
    unanswered.add(gone);
    const caller = String(params._meta?.['antigravity.google/conversation_id'] ?? '');
    const result = await tools.call(caller, params.name, params.arguments ?? {}, gone.signal);
    unanswered.delete(gone);
    return { ...result };
  });
  server.onclose = () => socket.destroy();
  socket.once('close', () => {
    for (const call of unanswered) call.abort();
  });
  void server.connect(new StdioServerTransport(socket, socket));
}
