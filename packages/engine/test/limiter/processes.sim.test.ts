import { type ChildProcessByStdio, spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Readable, Writable } from 'node:stream';
import { expect, onTestFinished, test } from 'vitest';
import type { LimitOptions } from '../../src/config/limits.ts';
import { lock } from '../../src/state/lock.ts';
import { bundle } from '../state/bundle.ts';
import { admit, setUp } from './harness.ts';

const program = await bundle(new URL('contender.ts', import.meta.url));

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

test.concurrent('a process that keeps the lock does not stop turns, and its file is left alone', async () => {
  const { limiter } = setUp();
  await lock(limiter.path);
  await admit(limiter);
  await admit(limiter);
  expect(limiter.status().lanes.interactive.today).toBe(2);
  expect(existsSync(limiter.path)).toBe(false);
});
