// A program that uses the built provider, and meets the faults that its parent orders: `host <entry> <options>`.
import type { ChildProcess } from 'node:child_process';
import { subscribe } from 'node:diagnostics_channel';
import fs from 'node:fs';
import { syncBuiltinESMExports } from 'node:module';
import type { LanguageModelV3CallOptions, LanguageModelV3StreamPart } from '@ai-sdk/provider';

export type Phase = 'before the call' | 'session/' | 'session/prompt' | 'first text';

export interface Order {
  call: LanguageModelV3CallOptions;
  disk?: 'EROFS' | 'ENOSPC';
  /** This process is killed in place of its nth change to the state folder. */
  diesAtWrite?: number;
  diesAtOnce?: boolean;
  /** A phase with a slash is a request that has just been written to agy. */
  strike?: { signal: 'SIGKILL' | 'SIGSTOP'; at: Phase };
}

const [entry = '', given = ''] = process.argv.slice(2);
const options = JSON.parse(given);
let order: Omit<Order, 'call'> = {};
let agy: ChildProcess | undefined;
let isFrozen = false;

// Only root can fill or remount a disk, so the calls fail here as they do there.
const openForWriting = new Set<unknown>();
const inState = (path: unknown): boolean => String(path).startsWith(options.stateDir) || openForWriting.has(path);
const needRoom = ['writeSync', 'writeFileSync', 'appendFileSync', 'mkdirSync'];
for (const name of [...needRoom, 'openSync', 'closeSync', 'renameSync', 'unlinkSync', 'rmSync', 'accessSync']) {
  const real = Reflect.get(fs, name);
  Reflect.set(fs, name, (path: string, ...rest: unknown[]) => {
    if (name === 'closeSync') openForWriting.delete(path);
    const [flags = 'r'] = rest;
    if (!inState(path) || (name === 'openSync' && flags === 'r')) return real(path, ...rest);
    const changes = name !== 'accessSync' && flags !== 'r+';
    if (changes && order.diesAtWrite !== undefined && order.diesAtWrite-- === 0) process.kill(process.pid, 'SIGKILL');
    const code = order.disk;
    const findsIt = (flags === 'wx' || name === 'mkdirSync') && fs.existsSync(path);
    if (code && !findsIt && (code === 'EROFS' || needRoom.includes(name)))
      throw Object.assign(new Error(code), { code });
    const result = real(path, ...rest);
    if (name === 'openSync') openForWriting.add(result);
    return result;
  });
}
syncBuiltinESMExports();

// Around a freeze, the idle limit takes under a second, and the wait for a reply takes one.
const { setTimeout: realTimeout, setInterval: realInterval } = globalThis;
Reflect.set(globalThis, 'setTimeout', (run: () => void, ms = 0, ...rest: []) => {
  const isRushed = isFrozen ? ms >= 1000 : order.strike?.signal === 'SIGSTOP' && ms >= 60_000;
  return realTimeout(run, isRushed ? ms / 120 : ms, ...rest);
});
Reflect.set(globalThis, 'setInterval', (run: () => void, ms = 0, ...rest: []) => {
  if (ms !== 1000) return realInterval(run, ms, ...rest);
  let calls = 0;
  return realInterval(() => {
    for (let ticks = isFrozen ? 50 : Number(++calls % 20 === 0); ticks > 0; ticks--) run();
  }, 50);
});

function reach(phase: string): void {
  const { strike } = order;
  if (!strike || !phase.includes(strike.at) || !agy?.kill(strike.signal)) return;
  isFrozen = strike.signal === 'SIGSTOP';
  order.strike = undefined;
}

subscribe('child_process', (message) => {
  const child = (message as { process: ChildProcess }).process;
  child.once('spawn', () => {
    const { stdin } = child;
    if (!stdin || !child.spawnargs.includes('acp')) return;
    agy = child;
    isFrozen = false;
    const write = stdin.write.bind(stdin);
    stdin.write = (chunk: Uint8Array) => {
      const hasRoom = write(chunk);
      reach(Buffer.from(chunk).toString());
      return hasRoom;
    };
  });
});

const provider = (await import(entry)).createAgyProvider(options);
process.on('message', async ({ call, ...faults }: Order) => {
  order = faults;
  if (faults.diesAtOnce) process.kill(process.pid, 'SIGKILL');
  reach('before the call');
  const parts: LanguageModelV3StreamPart[] = [];
  for await (const part of (await provider('gemini-3.8-flash').doStream(call)).stream) {
    if (part.type === 'text-delta') reach('first text');
    parts.push(part.type === 'error' ? { ...part, error: part.error.message } : part);
  }
  // The writes that follow a turn are part of it.
  await new Promise((resolve) => setTimeout(resolve, faults.diesAtWrite === undefined ? 0 : 30));
  order = { disk: order.disk };
  if (isFrozen) agy?.kill('SIGKILL');
  isFrozen = false;
  process.send?.(parts);
});
process.on('disconnect', () => process.exit());
