import split2 from 'split2';
import { record, reloadScenario, scenario } from '../runtime/control.ts';
import { flags } from '../runtime/launch.ts';
import { write } from '../runtime/output.ts';
import type { Json } from '../script/steps.ts';

// Not the ACP SDK: the product uses that, so it would hide the SDK's faults, and it cannot keep agy's ids and key order.

export const METHOD_NOT_FOUND = -32601;
export const INVALID_PARAMS = -32602;
export const INTERNAL_ERROR = -32603;

export class RpcError extends Error {
  readonly code: number;

  constructor(code: number, message: string) {
    super(message);
    this.code = code;
  }
}

/** Replies are explicit, because agy sends updates both before and after them. */
export interface Reply {
  result(result: object): void;
  error(code: number, message: string): void;
}

export type Handler = (params: Json, reply: Reply) => void | Promise<void>;

interface Incoming {
  id?: string | number;
  method?: string;
  params?: Json;
  result?: Json;
  error?: Json;
}

const waiting = new Map<unknown, { method: string; resolve(result: Json): void }>();
let lastId = 0;

/** Resolves at the end of input. */
export function serve(handlers: Record<string, Handler>): Promise<void> {
  return new Promise((resolve) => {
    process.stdin
      .pipe(split2())
      .on('data', (line: string) => line.trim() && receive(line, handlers))
      .on('end', resolve);
  });
}

/** An error from the client counts as an empty answer. */
export function request(method: string, params: object): Promise<Json> {
  const id = `${flags.has('process-per-session') ? 'jetski-acp-front:' : ''}${++lastId}`;
  send({ method, params, id });
  return new Promise((resolve) => waiting.set(id, { method, resolve }));
}

export function sendUpdate(sessionId: string, update: object): void {
  send({ method: 'session/update', params: { sessionId, update } });
}

function send(message: object): void {
  write(`${JSON.stringify({ jsonrpc: '2.0', ...message })}\n`);
}

async function receive(line: string, handlers: Record<string, Handler>): Promise<void> {
  const message = parse(line);
  if (!message) return send({ error: { code: -32700, message: 'Parse error' }, id: null });
  const { id, method, result, error } = message;
  reloadScenario();

  if (method === undefined) {
    const asked = waiting.get(id);
    waiting.delete(id);
    record({ type: 'response', method: asked?.method ?? 'unknown', result, error });
    return asked?.resolve(result ?? {});
  }

  const params = message.params ?? {};
  record({ type: 'request', method, params });
  if (scenario.stall?.includes(method)) return;
  const reply: Reply = {
    result: (value) => id === undefined || send({ result: value, id }),
    error: (code, text) => id === undefined || send({ error: { code, message: text }, id }),
  };
  try {
    const handler = handlers[method];
    if (!handler) throw new RpcError(METHOD_NOT_FOUND, `Method not found: ${method}`);
    await handler(params, reply);
  } catch (thrown) {
    reply.error(thrown instanceof RpcError ? thrown.code : INTERNAL_ERROR, (thrown as Error).message);
  }
}

function parse(line: string): Incoming | undefined {
  try {
    return JSON.parse(line);
  } catch {
    return undefined;
  }
}
