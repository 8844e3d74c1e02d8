// The servers that the gateway and the router are measured against. Each prints its port.
import { spawn } from 'node:child_process';
import { createServer, type RequestListener, request, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { createInterface } from 'node:readline';
import { text } from 'node:stream/consumers';

const events = { 'content-type': 'text/event-stream' };
const chunk = (delta: object, finish_reason: string | null = null): string =>
  `data: ${JSON.stringify({ id: 'c', object: 'chat.completion.chunk', model: 'm', choices: [{ index: 0, delta, finish_reason }] })}\n\n`;

/** The last request for chunks in a body, found without parsing it. */
const wanted = (body: string): string => /^CHUNKS=\d+;/.exec(body.slice(body.lastIndexOf('CHUNKS=')))?.[0] ?? '';

/** The router's back end, in the Chat Completions format. */
const backEnd = (): RequestListener => async (incoming, response) => {
  const count = Number.parseInt(wanted(await text(incoming)).slice('CHUNKS='.length), 10);
  response.writeHead(200, events).write(chunk({ role: 'assistant', content: '' }));
  for (let sent = 0; sent < count; sent++) {
    if (!response.write(chunk({ content: 'Zq ' }))) await new Promise((drained) => response.once('drain', drained));
  }
  response.end(`${chunk({}, 'stop')}data: [DONE]\n\n`);
};

/** The router's floor: it passes bytes on, unread. */
const pipe =
  (url: string): RequestListener =>
  (incoming, response) =>
    incoming.pipe(request(url, { method: 'POST' }, (answer) => answer.pipe(response.writeHead(200, events))));

/** The gateway's floor: it prompts one open session of agy, and passes agy's lines on as they are. */
function bareAgy(binary: string): RequestListener {
  const agy = spawn(binary, ['acp'], { stdio: ['pipe', 'pipe', 'ignore'] });
  let onReply = (_result: { sessionId: string }): void => {};
  let reader: ServerResponse | undefined;
  let id = 0;
  createInterface(agy.stdout).on('line', (line) => {
    if (line.includes('"result"')) onReply(JSON.parse(line).result);
    else reader?.write(line);
  });
  const call = (method: string, params: object): Promise<{ sessionId: string }> => {
    agy.stdin.write(`${JSON.stringify({ jsonrpc: '2.0', id: ++id, method, params })}\n`);
    return new Promise((resolve) => (onReply = resolve));
  };
  const session = call('initialize', { protocolVersion: 1 }).then(() =>
    call('session/new', { cwd: process.cwd(), mcpServers: [] }),
  );
  return async (incoming, response) => {
    const [{ sessionId }, body] = await Promise.all([session, text(incoming)]);
    reader = response.writeHead(200, events);
    await call('session/prompt', { sessionId, prompt: [{ type: 'text', text: wanted(body) }] });
    reader = undefined;
    response.end();
  };
}

const [name, target = ''] = process.argv.slice(2);
const server = createServer(name === 'pipe' ? pipe(target) : name === 'agy' ? bareAgy(target) : backEnd());
server.listen(0, '127.0.0.1', () => console.log(`http://127.0.0.1:${(server.address() as AddressInfo).port}`));
