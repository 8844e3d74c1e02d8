import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { Server } from '@modelcontextprotocol/sdk/server/index.js';
import { StreamableHTTPServerTransport } from '@modelcontextprotocol/sdk/server/streamableHttp.js';
import { CallToolRequestSchema, ListToolsRequestSchema } from '@modelcontextprotocol/sdk/types.js';
import { onTestFinished } from 'vitest';
import { tempDir } from './agy-process.ts';
import { parseLines } from './recordings.ts';

export function stdioServer(name: string, tool: string) {
  const log = join(tempDir(), 'heard.jsonl');
  const args = [fileURLToPath(new URL('mcp-server.mjs', import.meta.url)), log, tool];
  return { config: { name, command: process.execPath, args }, heard: () => parseLines(readFileSync(log, 'utf8')) };
}

type Call = (args: Record<string, unknown>, signal: AbortSignal) => string | Promise<string>;

/** The SDK's own server on loopback. `tools` maps names to descriptions. */
export async function httpServer(name: string, tools: Record<string, string>, call: Call = () => 'called') {
  const mcp = new Server({ name, version: '1' }, { capabilities: { tools: {} } });
  mcp.setRequestHandler(ListToolsRequestSchema, () => ({
    tools: Object.entries(tools).map(([tool, description]) => ({
      name: tool,
      description,
      inputSchema: { type: 'object' },
    })),
  }));
  mcp.setRequestHandler(CallToolRequestSchema, async ({ params }, { signal }) => ({
    content: [{ type: 'text', text: await call(params.arguments ?? {}, signal) }],
  }));
  const transport = new StreamableHTTPServerTransport({ sessionIdGenerator: randomUUID });
  await mcp.connect(transport);

  const requests: { url?: string; secret: unknown }[] = [];
  const server = createServer((request, response) => {
    requests.push({ url: request.url, secret: request.headers['x-secret'] });
    if (request.url === '/mcp') void transport.handleRequest(request, response);
    else response.writeHead(404).end();
  }).listen(0, '127.0.0.1');
  await once(server, 'listening');
  onTestFinished(() => server.close().closeAllConnections());

  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}/mcp`;
  return { config: { type: 'http', name, url, headers: [{ name: 'x-secret', value: 'sesame' }] }, requests };
}
