import { once } from 'node:events';
import { mkdirSync } from 'node:fs';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { getRequestListener } from '@hono/node-server';
import { Chats, type Options } from '@opencode-agy/chat';
import type { Engine } from '@opencode-agy/engine';
import { Exchanges } from './exchange/exchanges.ts';
import { Models } from './exchange/models.ts';
import { routes } from './routes.ts';

export interface GatewaySettings {
  options: Options;
  key: string;
  /** 0 takes a free one. */
  port: number;
  /** Gets one line for each request, with nothing of its content. */
  log(line: string): void;
}

export interface Gateway {
  /** Without `/v1`. */
  url: string;
  models: Models;
  engine: Engine;
  /** Starts agy, so that the first request need not wait for it. Never rejects. */
  warm(model?: string): Promise<void>;
  /** Stops every turn, and agy. */
  close(): Promise<void>;
}

/** Listens on 127.0.0.1. Throws if no account allows automation, or the port is taken. */
export async function startGateway({ options, key, port, log }: GatewaySettings): Promise<Gateway> {
  // The client's tools do all the work, so agy needs no folder of its own.
  const chats = new Chats({ ...options, workdirMode: 'session' });
  const models = new Models(chats, options.models);
  const exchanges = new Exchanges(chats, models, options.prewarm);
  mkdirSync(options.stateDir, { recursive: true, mode: 0o700 });
  const { fetch } = routes({ key, models, exchanges, log });
  // With Node's 5 s, the server can close a connection just as a client sends its next request on it.
  const server = createServer(
    { keepAliveTimeout: 600_000 },
    getRequestListener(fetch, { overrideGlobalObjects: false }),
  );
  await once(server.listen(port, '127.0.0.1'), 'listening');
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    models,
    engine: chats.engine,
    warm: (model = 'default') => exchanges.warm(model, { tools: { list: [], lean: true } }),
    async close() {
      server.close().closeAllConnections();
      await exchanges.close();
    },
  };
}
