// The gateway beside claude-code-router. Each has its own instant back end, so each is set against a floor over that.
import { type ChildProcess, execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, writeFileSync } from 'node:fs';
import { createServer, type IncomingMessage, request } from 'node:http';
import type { AddressInfo } from 'node:net';
import { homedir } from 'node:os';
import { dirname, join } from 'node:path';
import { createInterface } from 'node:readline';
import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { createSim, type Sim } from '@opencode-agy/agy-sim';
import { installProgram } from '../hosts/install.ts';
import { interleave, print, quantile, report, type Samples, timed } from './report.ts';

const key = 'made-up-key';
const manyChunks = 20_000;
const words = (bytes: number): string => 'Some plain words of text. '.repeat(bytes / 26);
const tools = Array.from({ length: 12 }, (_, place) => ({
  ...{ name: `tool${place}`, description: words(2600), input_schema: { type: 'object', properties: {} } },
}));
const pathOf = (file: string): string => fileURLToPath(new URL(file, import.meta.url));
const home = (): string => join(homedir(), 'gateway');
const children: ChildProcess[] = [];

export async function gateway(): Promise<void> {
  const rules = [1, manyChunks].map((repeat) => ({ when: `CHUNKS=${repeat};`, steps: [{ say: 'Zq ', repeat }] }));
  const [sim, floorSim] = [0, 1].map(() => createSim({ rules, record: false, persist: false })) as [Sim, Sim];
  mkdirSync(home());
  try {
    const floor = (...args: string[]): Promise<string> =>
      serve(['--import', 'tsx', pathOf('gateway-floors.ts'), ...args]);
    const backEnd = await floor('back-end');
    const urls = {
      ours: await startOurs(sim),
      'our floor': await floor('agy', floorSim.binary),
      'claude-code-router': await startRouter(backEnd),
      "the router's floor": await floor('pipe', backEnd),
    };
    const measure = (rounds: number, chunks: number): Promise<Samples> =>
      interleave(rounds, Object.fromEntries(Object.entries(urls).map(([name, url]) => [name, chat(url, chunks)])));
    await measure(30, 1);
    const requests = await measure(120, 1);
    report('A 50 kB request, a later turn', requests);
    const [ours = 0, ourFloor = 0, router = 0, routersFloor = 0] = Object.values(requests).map((ms) =>
      quantile(ms, 0.5),
    );
    print(
      `\nAdded to the floor: ours ${(ours - ourFloor).toFixed(2)} ms, the router ${(router - routersFloor).toFixed(2)} ms.`,
    );
    const streams = Object.entries(await measure(5, manyChunks));
    const rates = streams.map(([name, times]) => [name, times.map((ms) => manyChunks / ms)]);
    report('A long answer', Object.fromEntries(rates), 'thousand chunks a second');
    await manyChats(urls.ours, sim, children[1]?.pid);
  } finally {
    await Promise.all(children.splice(0).map((child) => child.kill() && once(child, 'exit')));
  }
}

/** Each call is the chat's next turn, and returns how long it took. */
function chat(url: string, chunks: number): () => Promise<number> {
  const headers = { 'content-type': 'application/json', 'x-api-key': key, 'x-session-id': crypto.randomUUID() };
  const messages: object[] = [];
  return async () => {
    messages.push({ role: 'user', content: `CHUNKS=${chunks};` });
    const body = JSON.stringify({
      model: 'gemini-3.8-flash',
      max_tokens: 32_000,
      stream: true,
      system: words(15_000),
      tools,
      messages,
    });
    let answer = '';
    const ms = await timed(async () => {
      const [response] = await once(request(`${url}/v1/messages`, { method: 'POST', headers }).end(body), 'response');
      answer = await text(response as IncomingMessage);
    });
    if (answer.split('Zq').length - 1 !== chunks) throw new Error(`${url} lost chunks: ${answer.slice(0, 300)}`);
    messages.push({ role: 'assistant', content: 'Zq' });
    return ms;
  };
}

async function manyChats(url: string, sim: Sim, pid?: number): Promise<void> {
  const megabytes = (): number => Number(execFileSync('ps', ['-o', 'rss=', '-p', String(pid)])) / 1024;
  sim.script({ record: true, persist: true });
  const chats = Array.from({ length: 64 }, () => chat(url, 1));
  const memory: Samples = {};
  for (let round = 1; round <= 24; round++) {
    await Promise.all(chats.map((next) => next()));
    if (round % 6 === 0) memory[`after ${round} turns each`] = [megabytes()];
  }
  report('64 chats at once, memory of the gateway', memory, 'MB');
  print(`\nThey ran on ${new Set(sim.prompts().map(({ pid }) => pid)).size} agy process.`);
}

function startOurs({ binary }: Sim): Promise<string> {
  const limits = { interactive: { concurrency: 0, maxPerWindow: 0 } };
  writeHome('.config/opencode/opencode.json', { provider: { agy: { options: { binary, automation: true, limits } } } });
  return serve([pathOf('../../dist/cli.js'), 'serve', '--port', '0'], home());
}

async function startRouter(backEnd: string): Promise<string> {
  const program = await installProgram('@musistudio/claude-code-router@2.0.0', 'router-2.0.0', 'node_modules/.bin/ccr');
  const probe = createServer().listen(0, '127.0.0.1');
  await once(probe, 'listening');
  const { port } = probe.address() as AddressInfo;
  await once(probe.close(), 'close');
  // Without a provider it would listen on every interface.
  const provider = { name: 'b', api_base_url: `${backEnd}/v1/chat/completions`, api_key: key, models: ['m'] };
  writeHome('.claude-code-router/config.json', {
    ...{ LOG: false, HOST: '127.0.0.1', PORT: port, NON_INTERACTIVE_MODE: true },
    ...{ Router: { default: 'b,m' }, Providers: [provider] },
  });
  const { stdout } = start([program, 'start'], home());
  stdout?.resume();
  const url = `http://127.0.0.1:${port}`;
  for (let tries = 0; tries < 200; tries++, await sleep(100)) if (await fetch(url).catch(() => false)) return url;
  throw new Error('claude-code-router did not start.');
}

function start(args: string[], cwd?: string): ChildProcess {
  const { TMPDIR, PATH } = process.env;
  const env = { HOME: home(), TMPDIR, PATH, AGY_GATEWAY_KEY: key };
  const child = spawn(process.execPath, args, { cwd, env, stdio: ['ignore', 'pipe', 'inherit'] });
  children.push(child);
  return child;
}

/** Resolves to the address in the server's first line. */
async function serve(args: string[], cwd?: string): Promise<string> {
  const [line] = await once(createInterface(start(args, cwd).stdout as NodeJS.ReadableStream), 'line');
  return /http:[^,]+/.exec(line)?.[0] ?? '';
}

function writeHome(file: string, content: object): void {
  const path = join(home(), file);
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, JSON.stringify(content));
}
