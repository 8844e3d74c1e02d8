// Runs a program on the other side of Wine, where neither a pipe nor a connection reaches. So all goes through files.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import * as fs from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';

export interface Call {
  args: string[];
  env: NodeJS.ProcessEnv;
  cwd?: string;
}

const pollMs = 10;

/** Joins this process's input and output to the program's, and exits as that does. */
export async function callAcross(spool: string, call: Call): Promise<never> {
  const job = fs.mkdtempSync(join(spool, 'job-'));
  for (const name of ['in', 'out', 'err']) fs.writeFileSync(join(job, name), '');
  publish(join(job, 'call'), JSON.stringify(call));
  process.stdin.on('data', (bytes) => fs.appendFileSync(join(job, 'in'), bytes));
  process.stdin.on('end', () => publish(join(job, 'in-ended'), ''));
  await Promise.all([copy(job, 'out', 'code', process.stdout), copy(job, 'err', 'code', process.stderr)]);
  process.exit(Number(fs.readFileSync(join(job, 'code'), 'utf8')));
}

/** As in WSL, a program outlives its caller. Returns what stops the serving, and ends those that still run. */
export function serveAcross(spool: string, prepare: (call: Call) => Call = (call) => call): () => void {
  const taken = new Set<string>();
  const stop = new AbortController();
  async function run(job: string) {
    const { args, env, cwd } = prepare(JSON.parse(fs.readFileSync(join(job, 'call'), 'utf8')));
    const detached = process.platform !== 'win32';
    const child = spawn(args[0] ?? '', args.slice(1), { env, cwd, detached, signal: stop.signal, killSignal: 9 });
    child.stdout.on('data', (bytes) => fs.appendFileSync(join(job, 'out'), bytes));
    child.stderr.on('data', (bytes) => fs.appendFileSync(join(job, 'err'), bytes));
    child.stdin.on('error', () => {});
    void copy(job, 'in', 'in-ended', child.stdin, () => child.stdin.destroyed).then(() => child.stdin.end());
    const [code] = await once(child, 'close').catch(() => [1]);
    publish(join(job, 'code'), String(code ?? 1));
  }
  const timer = setInterval(() => {
    for (const name of fs.readdirSync(spool)) {
      if (taken.has(name) || !fs.existsSync(join(spool, name, 'call'))) continue;
      taken.add(name);
      void run(join(spool, name));
    }
  }, 2 * pollMs);
  return () => {
    clearInterval(timer);
    stop.abort();
  };
}

async function copy(job: string, name: string, last: string, to: NodeJS.WritableStream, isGone = () => false) {
  const file = fs.openSync(join(job, name), 'r');
  const buffer = Buffer.alloc(2 ** 16);
  while (!isGone()) {
    const isLast = fs.existsSync(join(job, last));
    const size = fs.readSync(file, buffer);
    if (size > 0) await new Promise((done) => to.write(buffer.subarray(0, size), done));
    else if (isLast) break;
    else await sleep(pollMs);
  }
  fs.closeSync(file);
}

function publish(path: string, text: string) {
  fs.writeFileSync(`${path}.new`, text);
  fs.renameSync(`${path}.new`, path);
}

/** The variables that cross: those that WSLENV names, unless it keeps them for the other direction. */
export function crossing(env: NodeJS.ProcessEnv, otherWay: 'u' | 'w'): NodeJS.ProcessEnv {
  const entries = (env.WSLENV ?? '').split(':').map((entry) => entry.split('/'));
  const names = entries.flatMap(([name = '', flags = '']) => (flags.includes(otherWay) ? [] : name));
  return Object.fromEntries(Object.entries(env).filter(([name]) => [...names, 'WSLENV'].includes(name)));
}
