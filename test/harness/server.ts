import { readFileSync } from 'node:fs';
import { type Chat, openChat } from './chat.ts';
import type { Model, Selection } from './driver.ts';
import { driverV1 } from './driver-v1.ts';
import { driverV2 } from './driver-v2.ts';
import type { Host } from './hosts.ts';
import { createClient, freePort, type Request } from './http.ts';
import type { Run } from './run.ts';
import { until } from './until.ts';

export interface Server {
  readonly pid: number;
  /** With `awaited`, once that model is among them: agy's first list comes after the host's start. */
  models(awaited?: string): Promise<Model[]>;
  /** A `title` prevents the host's title call. */
  newChat(options?: Selection & { directory?: string; title?: string }): Promise<Chat>;
  /** A chat of the project that exists already. */
  openChat(id: string, selection: Selection): Chat;
  /** Opens the chat that a host of this generation exported to that file. */
  importChat(file: string): Promise<Chat>;
  /** Stops the server if it runs and starts it again. Chats stay usable. */
  restart(signal?: NodeJS.Signals): Promise<void>;
  stop(signal?: NodeJS.Signals): Promise<void>;
  /** The server's stdout and stderr. */
  output(): string;
  /** The host's own HTTP API, for what only one host has. */
  request: Request;
}

export async function startServer(host: Host, project: string, start: (args: string[]) => Run): Promise<Server> {
  let port: number;
  const { request, subscribe } = createClient(() => port);
  const driver = host.major === 1 ? driverV1(request) : driverV2(request);
  const streams = new Map<string, string>();
  let current = await listen();

  async function listen(): Promise<{ run: Run }> {
    port = await freePort();
    const run = start(['serve', '--hostname', '127.0.0.1', '--port', String(port)]);
    await run.see('listening on');
    await subscribe(driver.eventsPath, (event) => {
      const delta = driver.delta(event);
      if (delta) streams.set(delta.chatId, (streams.get(delta.chatId) ?? '') + delta.text);
    });
    // Wrapped, because returning the run itself would wait for its end.
    return { run };
  }

  async function stop(signal: NodeJS.Signals = 'SIGTERM'): Promise<void> {
    current.run.kill(signal);
    await current.run;
  }

  return {
    get pid() {
      return current.run.pid;
    },
    models: (awaited) =>
      until(`${awaited} to be listed`, async () => {
        const models = await driver.models(project);
        return (!awaited || models.some(({ id }) => id === awaited)) && models;
      }),
    async newChat({ directory = project, title, ...selection } = {}) {
      return openChat({ driver, directory, streams }, await driver.createChat(directory, title), selection);
    },
    openChat: (id, selection) => openChat({ driver, directory: project, streams }, id, selection),
    async importChat(file) {
      const { info, messages } = JSON.parse(readFileSync(file, 'utf8'));
      const location = { directory: project };
      if (host.major === 1) await start(['import', file]);
      else await request('POST', '/api/experimental/session/import', { info, messages, location });
      return openChat({ driver, directory: project, streams }, info.id, {});
    },
    async restart(signal) {
      await stop(signal);
      current = await listen();
    },
    stop,
    output: () => current.run.output(),
    request,
  };
}
