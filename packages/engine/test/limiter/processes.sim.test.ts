import { type ChildProcessByStdio, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, readFileSync, utimesSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import type { Readable, Writable } from 'node:stream';
import { fileURLToPath } from 'node:url';
import { build } from 'esbuild';
import { beforeAll, expect, onTestFinished, test } from 'vitest';
import type { LimitOptions } from '../../src/config/limits.ts';
import { admit, setUp } from './harness.ts';

const program = join(tmpdir(), 'contender.mjs');

// Bundled once, so that eight processes do not each compile it.
beforeAll(async () => {
  await build({
    entryPoints: [fileURLToPath(new URL('contender.ts', import.meta.url))],
    outfile: program,
    bundle: true,
    platform: 'node',
    format: 'esm',
    banner: { js: "import{createRequire}from'node:module';const require=createRequire(import.meta.url);" },
  });
});

function start(
  role: string,
  stateDir: string,
  limits: LimitOptions = {},
): ChildProcessByStdio<Writable, Readable, null> {
  const args = [program, role, stateDir, JSON.stringify(limits)];
  const child = spawn(process.execPath, args, { stdio: ['pipe', 'pipe', 'inherit'] });
  onTestFinished(() => void child.kill('SIGKILL'));
  return child;
}

test('eight processes, three of them killed, exceed no limit and lose no count', async () => {
  const automated = { concurrency: 2, minIntervalMs: 5, jitterMs: 5, windowMs: 1000, maxPerWindow: 12, dailyCap: 60 };
  const limits = { automated: { ...automated, maxQueue: 8 } };
  const { limiter, stateDir } = setUp(limits);
  const roles = ['die-running', 'die-running', 'die-waiting', 'work', 'work', 'work', 'work', 'work'];
  const children = roles.map((role) => start(role, stateDir, limits));
  await Promise.all(children.map((child) => once(child.stdout, 'data')));
  for (const child of children) child.stdin.end();
  const exits = await Promise.all(children.map((child) => once(child, 'exit')));
  expect(exits.map(([code, signal]) => signal ?? code)).toEqual(['SIGKILL', 'SIGKILL', 'SIGKILL', 0, 0, 0, 0, 0]);

  const events = readFileSync(join(stateDir, 'events'), 'utf8').split('\n');
  let running = 0;
  const levels = events.map((event) => (running += Number(event.startsWith('start')) - Number(event === 'end')));
  expect(Math.max(...levels)).toBe(automated.concurrency);

  const starts = events.filter((event) => event.startsWith('start')).map((event) => event.split(' ').map(Number));
  expect(starts).toHaveLength(automated.dailyCap);
  expect(limiter.status().lanes.automated).toMatchObject({ today: automated.dailyCap, running: 0, queued: 0 });

  // A turn was admitted between asking and logging, so these surely lie in one window, however busy the machine is.
  for (const [, from = 0] of starts) {
    const inside = starts.filter(([, asked = 0, logged = 0]) => asked >= from && logged < from + automated.windowMs);
    expect(inside.length).toBeLessThanOrEqual(automated.maxPerWindow);
  }
  const lastStart = Math.max(...starts.map(([, , logged = 0]) => logged));
  const firstAsked = Math.min(...starts.map(([, asked = 0]) => asked));
  expect(lastStart - firstAsked).toBeGreaterThanOrEqual(4 * automated.windowMs);
});

test('a held slot does not keep a process alive, and is free once it has ended', async () => {
  const { limiter, stateDir } = setUp();
  expect(await once(start('keep', stateDir), 'exit')).toEqual([0, null]);
  expect(limiter.status().lanes.automated).toMatchObject({ running: 0, today: 1 });
});

test('a result released just before process.exit is stored', async () => {
  const { limiter, stateDir } = setUp();
  await once(start('exit', stateDir), 'exit');
  expect(limiter.status().breaker.state).toBe('open');
});

test.concurrent('the lock of a process that was killed while holding it expires', async () => {
  const { limiter } = setUp();
  mkdirSync(dirname(limiter.path));
  const script = `require('proper-lockfile').lockSync(process.argv[1], { realpath: false }); process.kill(process.pid, 'SIGKILL')`;
  const holder = spawn(process.execPath, ['-e', script, limiter.path], {
    cwd: dirname(fileURLToPath(import.meta.url)),
  });
  expect(await once(holder, 'exit')).toEqual([null, 'SIGKILL']);
  await admit(limiter);
  expect(limiter.status().lanes.interactive.running).toBe(1);
});

test.concurrent('a lock left from before the clock was set back is dropped', async () => {
  const { limiter } = setUp();
  mkdirSync(`${limiter.path}.lock`, { recursive: true });
  utimesSync(`${limiter.path}.lock`, new Date(), new Date(Date.now() + 3_600_000));
  await admit(limiter);
  expect(limiter.status().lanes.interactive.running).toBe(1);
});
