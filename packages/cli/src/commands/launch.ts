import { once } from 'node:events';
import { appendFileSync, mkdtempSync, openSync, rmSync, writeFileSync } from 'node:fs';
import { constants, tmpdir } from 'node:os';
import { join } from 'node:path';
import { isatty } from 'node:tty';
import { findPrograms, loadSpawn, orUndefined } from '@opencode-agy/engine';
import { type Gateway, startGateway } from '@opencode-agy/gateway';
import { openOptions, withPrices } from '../config/user-config.ts';
import { type ClientName, type Connection, clients, keyVariable, noProxy } from '../gateway/clients.ts';
import { newKey } from '../gateway/kept-key.ts';
import { withSpinner } from '../terminal/spinner.ts';

export async function launch(name: ClientName, args: string[], flags: { model?: string; log?: string }): Promise<void> {
  const { title, npmPackage, connect } = clients[name];
  const [program] = findPrograms(name);
  if (!program) throw new Error(`${title} is not on PATH. Install it with: npm install -g ${npmPackage}`);
  const options = await openOptions();
  const key = newKey();
  const logFile = flags.log === undefined ? undefined : openSync(flags.log, 'a');
  const log = (line: string): void => orUndefined(() => (logFile ? appendFileSync(logFile, `${line}\n`) : undefined));
  const gateway = await startGateway({ options, key, port: 0, log });
  withPrices(gateway.engine);
  let folder: string | undefined;
  const write = (file: string, text: string): string => {
    folder ??= mkdtempSync(join(tmpdir(), 'opencode-agy-'));
    writeFileSync(join(folder, file), text, { mode: 0o600 });
    return join(folder, file);
  };
  try {
    void gateway.warm(flags.model);
    const models = await withSpinner("Reading agy's models", () => chooseModel(gateway, flags.model));
    const ours = connect({ url: gateway.url, key, ...models }, args, write);
    process.exitCode = await run(program, [...ours, ...args], key);
  } finally {
    if (folder) rmSync(folder, { recursive: true, force: true });
    await gateway.close();
  }
}

async function chooseModel({ models }: Gateway, wanted?: string): Promise<Pick<Connection, 'model' | 'others'>> {
  const listed = await models.list();
  const model = await models.describe(wanted ?? listed[0]?.id ?? 'default');
  return { model, others: listed.filter(({ id }) => id !== model.id) };
}

/** Resolves to the exit code, as a shell would report it. */
async function run(program: string, args: string[], key: string): Promise<number> {
  const env = { ...process.env, [keyVariable]: key, NO_PROXY: noProxy, no_proxy: noProxy };
  const spawn = await loadSpawn();
  const child = spawn(program, args, { stdio: 'inherit', env });
  const onTerminal = [0, 1, 2].some(isatty);
  for (const signal of ['SIGTERM', 'SIGHUP'] as const) process.on(signal, () => child.kill(signal));
  // A terminal sends these to the client itself, and a second Ctrl+C means "quit" to it.
  for (const signal of ['SIGINT', 'SIGQUIT'] as const) process.on(signal, () => onTerminal || child.kill(signal));
  const [code, signal] = (await once(child, 'exit')) as [number | null, NodeJS.Signals];
  return code ?? 128 + constants.signals[signal];
}
