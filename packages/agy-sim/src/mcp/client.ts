import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';
import { StreamableHTTPClientTransport } from '@modelcontextprotocol/sdk/client/streamableHttp.js';
import type { Transport } from '@modelcontextprotocol/sdk/shared/transport.js';
import type { JSONRPCMessage } from '@modelcontextprotocol/sdk/types.js';
import { unlessAborted } from '../runtime/timing.ts';
import type { Json } from '../script/steps.ts';
import type { ServerConfig } from './config.ts';

const clientInfo = { name: 'antigravity-client', version: 'v1.0.0' };
const capabilities = { elicitation: { form: {}, url: {} }, roots: { listChanged: true } };

/** Speaks over the SDK's transports, since the SDK's own client cannot send anything before `initialize`. */
export class McpClient {
  private readonly server: ServerConfig;
  private readonly transport: Transport;
  private readonly waiting = new Map<unknown, { resolve(result: Json): void; reject(error: Error): void }>();
  private lastId = 0;

  constructor(server: ServerConfig, cwd: string, onToolsChanged: () => void) {
    const { url, headers, command = '', args } = server;
    const env = { ...process.env, ...server.env } as Record<string, string>;
    this.server = server;
    this.transport = url
      ? new StreamableHTTPClientTransport(new URL(url), { requestInit: { headers } })
      : new StdioClientTransport({ command, args, env, cwd, stderr: 'ignore' });
    this.transport.onmessage = (message) => this.receive(message, onToolsChanged);
    this.transport.onclose = () => {
      for (const { reject } of this.waiting.values()) reject(new Error('connection closed'));
    };
  }

  async connect(): Promise<void> {
    const { url } = this.server;
    // agy sends this one without the configured headers.
    if (url) await (await fetch(new URL('/.well-known/oauth-protected-resource', url))).arrayBuffer();
    await this.transport.start();

    const _meta = {
      'io.modelcontextprotocol/clientCapabilities': capabilities,
      'io.modelcontextprotocol/clientInfo': clientInfo,
      'io.modelcontextprotocol/protocolVersion': '2026-07-28',
    };
    // An error leads on to `initialize`, just as an empty result does.
    await this.request('server/discover', { _meta }).catch(() => undefined);
    const hello = await this.request('initialize', { clientInfo, protocolVersion: '2025-11-25', capabilities });
    this.transport.setProtocolVersion?.(String(hello.protocolVersion));
    await this.notify('notifications/initialized');
    if (url) await this.notify('notifications/roots/list_changed');
  }

  async listTools(cursor?: unknown): Promise<Json[]> {
    const { tools, nextCursor } = await this.request('tools/list', cursor ? { cursor } : {});
    return [...(tools as Json[]), ...(nextCursor ? await this.listTools(nextCursor) : [])];
  }

  async request(method: string, params: Json, signal = new AbortController().signal): Promise<Json> {
    const id = ++this.lastId;
    const answer = new Promise<Json>((resolve, reject) => {
      this.waiting.set(id, { resolve, reject });
      this.transport.send({ jsonrpc: '2.0', id, method, params }).catch(reject);
    });
    try {
      return await unlessAborted(answer, signal);
    } finally {
      this.waiting.delete(id);
      if (signal.aborted) void this.notify('notifications/cancelled', { requestId: id, reason: 'context canceled' });
    }
  }

  close(): void {
    // The transport's own close is too patient for a process that is about to exit.
    const pid = this.transport instanceof StdioClientTransport && this.transport.pid;
    void this.transport.close().catch(() => undefined);
    try {
      if (pid) process.kill(pid);
    } catch {
      // It has gone already.
    }
  }

  private notify(method: string, params: Json = {}): Promise<void> {
    return this.transport.send({ jsonrpc: '2.0', method, params }).catch(() => undefined);
  }

  private receive(message: JSONRPCMessage, onToolsChanged: () => void): void {
    if ('result' in message) this.waiting.get(message.id)?.resolve(message.result);
    else if ('error' in message) this.waiting.get(message.id)?.reject(new Error(message.error.message));
    else if (message.method === 'notifications/tools/list_changed') onToolsChanged();
    else if ('id' in message) {
      const result = message.method === 'roots/list' ? { roots: [] } : {};
      void this.transport.send({ jsonrpc: '2.0', id: message.id, result }).catch(() => undefined);
    }
  }
}
