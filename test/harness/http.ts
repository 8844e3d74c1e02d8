import { once } from 'node:events';
import { type AddressInfo, createServer } from 'node:net';

export type Request = <T = void>(method: string, path: string, body?: unknown) => Promise<T>;

export const password = 'test';

/** A client for a host's server on loopback. The port is read on each request, because a restart changes it. */
export function createClient(port: () => number) {
  async function send(method: string, path: string, body?: unknown): Promise<Response> {
    const response = await fetch(`http://127.0.0.1:${port()}${path}`, {
      method,
      // The host closes an idle connection after a few seconds, which a busy test learns only by writing to it.
      headers: {
        connection: 'close',
        'content-type': 'application/json',
        authorization: `Basic ${btoa(`opencode:${password}`)}`,
      },
      body: JSON.stringify(body),
    });
    if (!response.ok) throw new Error(`${method} ${path} gave ${response.status}: ${await response.text()}`);
    return response;
  }

  const request: Request = async (method, path, body) => {
    const text = await (await send(method, path, body)).text();
    return text ? JSON.parse(text) : undefined;
  };

  /** Resolves once subscribed, and delivers events until the server ends. */
  async function subscribe(path: string, onEvent: (event: unknown) => void): Promise<void> {
    const { body } = await send('GET', path);
    // The connection breaks whenever a test stops the server.
    if (body) readEvents(body, onEvent).catch(() => {});
  }

  return { request, subscribe };
}

async function readEvents(body: ReadableStream, onEvent: (event: unknown) => void): Promise<void> {
  let unfinished = '';
  for await (const chunk of body.pipeThrough(new TextDecoderStream())) {
    const lines = (unfinished + chunk).split('\n');
    unfinished = lines.pop() ?? '';
    for (const line of lines) if (line.startsWith('data:')) onEvent(JSON.parse(line.slice('data:'.length)));
  }
}

export async function freePort(): Promise<number> {
  const server = createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  const { port } = server.address() as AddressInfo;
  await once(server.close(), 'close');
  return port;
}
