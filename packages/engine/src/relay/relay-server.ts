import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { json } from 'node:stream/consumers';
import { Server } from '@modelcontextprotocol/sdk/server/index.js';
import { StreamableHTTPServerTransport } from '@modelcontextprotocol/sdk/server/streamableHttp.js';
import { CallToolRequestSchema, ListToolsRequestSchema } from '@modelcontextprotocol/sdk/types.js';
import { AjvJsonSchemaValidator } from '@modelcontextprotocol/sdk/validation/ajv';
import { orUndefined } from '../errors/or-undefined.ts';
import type { ToolResult } from '../events/events.ts';
import { failure, type ToolCalls } from './tool-calls.ts';
import { moreTools, resultTool, serverName, type ToolList } from './tool-list.ts';

/** One conversation's way in. Its secret opens no other. */
export interface Endpoint {
  readonly tools: ToolList;
  /** The entry for ACP's `mcpServers`. */
  readonly server: object;
  /** Settles once agy has fetched the tools. */
  readonly listed: Promise<void>;
  /** Set while a turn runs. */
  calls?: ToolCalls;
  close(): void;
}

interface Served {
  endpoint: Endpoint;
  onListed(): void;
  /** agy's latest requests, by their id. A cancel can cross the answer, so they outlast it. */
  open: Map<unknown, AbortController>;
}

/** Serves the caller's tools to agy over MCP, on loopback. */
export class RelayServer {
  private readonly routes = new Map<string, Served>();
  private readonly validator = new AjvJsonSchemaValidator();
  private readonly http = createServer((request, response) =>
    this.serve(request, response).catch(() => response.destroy()),
  );
  private readonly listening = once(this.http.listen(0, '127.0.0.1'), 'listening');

  constructor() {
    this.http.unref().on('connection', (socket) => socket.unref());
    // Bun would end a connection whose call takes more than a few seconds.
    this.http.setTimeout(0);
  }

  async open(tools: ToolList): Promise<Endpoint> {
    await this.listening;
    const secret = `Bearer ${randomBytes(32).toString('hex')}`;
    let onListed = (): void => {};
    const endpoint: Endpoint = {
      tools,
      server: {
        type: 'http',
        name: serverName,
        url: `http://${this.host}/mcp`,
        headers: [{ name: 'Authorization', value: secret }],
      },
      listed: new Promise((resolve) => (onListed = resolve)),
      close: () => void this.routes.delete(secret),
    };
    this.routes.set(secret, { endpoint, onListed, open: new Map() });
    return endpoint;
  }

  close(): void {
    this.http.close();
    this.http.closeAllConnections();
  }

  private get host(): string {
    return `127.0.0.1:${(this.http.address() as AddressInfo).port}`;
  }

  private async serve(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const { authorization = '', origin, host } = request.headers;
    const route = this.routes.get(authorization);
    // A 401 would send agy looking for an OAuth server.
    if (request.url !== '/mcp') return void response.writeHead(404).end();
    if (!route || origin !== undefined || host !== this.host) return void response.writeHead(403).end();
    if (request.method !== 'POST') return void response.writeHead(405).end();

    const message = (await json(request)) as { id?: unknown; method?: string; params?: { requestId?: unknown } };
    if (message.method === 'notifications/cancelled') route.open.get(message.params?.requestId)?.abort();
    const gone = new AbortController();
    route.open.set(message.id, gone);
    if (route.open.size > 100) route.open.delete(route.open.keys().next().value);
    response.once('close', () => response.writableEnded || gone.abort());
    // No MCP session: the secret already says whose request it is.
    const transport = new StreamableHTTPServerTransport({ enableJsonResponse: true });
    await this.mcpServer(route, gone.signal).connect(transport);
    await transport.handleRequest(request, response, message);
  }

  private mcpServer({ endpoint, onListed }: Served, gone: AbortSignal): Server {
    const server = new Server(
      { name: serverName, version: '1' },
      { capabilities: { tools: {} }, jsonSchemaValidator: this.validator },
    );
    server.setRequestHandler(ListToolsRequestSchema, () => {
      onListed();
      return { tools: endpoint.tools.definitions };
    });
    server.setRequestHandler(CallToolRequestSchema, async ({ params }) => ({
      ...(await callTool(endpoint, params.name, params.arguments ?? {}, gone)),
    }));
    return server;
  }
}

async function callTool(
  { calls, tools }: Endpoint,
  name: string,
  input: Record<string, unknown>,
  gone: AbortSignal,
): Promise<ToolResult> {
  if (!calls) return failure('The turn is over, so nobody can run this tool.');
  if (name === resultTool) return calls.read(input.id, input.page, gone);
  const hostName = tools.hostName(name);
  if (hostName) return calls.call(hostName, input, gone);
  const unloaded = name === moreTools && tools.unloaded.find((tool) => tool.name === input.name);
  if (!unloaded) return failure(`There is no tool "${input.name ?? name}".`);
  if (typeof input.arguments !== 'string') return calls.give(JSON.stringify(unloaded), gone);
  const given = orUndefined(() => JSON.parse(String(input.arguments)));
  return given instanceof Object
    ? calls.call(unloaded.name, given, gone)
    : failure('"arguments" must be a JSON object.');
}
