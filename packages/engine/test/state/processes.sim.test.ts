import { type ChildProcess, spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, mkdirSync, mkdtempSync, readFileSync, utimesSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import * as z from 'zod/mini';
import { lock } from '../../src/state/lock.ts';
import { StateFile } from '../../src/state/state-file.ts';
import { bundle } from './bundle.ts';

const program = await bundle(new URL('writer.ts', import.meta.url));
const newPath = (): string => join(mkdtempSync(join(tmpdir(), 'state-')), 'file.json');

async function start(...args: string[]): Promise<ChildProcess> {
  const child = spawn(process.execPath, [program, ...args], { stdio: ['pipe', 'pipe', 'inherit'] });
  onTestFinished(() => void child.kill('SIGKILL'));
  await once(child.stdout, 'data');
  return child;
}

async function kill(child: ChildProcess): Promise<void> {
  child.kill('SIGKILL');
  await once(child, 'exit');
}

/** Whether the lock can be had without a wait that a user would notice. */
function isFree(path: string): Promise<boolean> {
  const stop = new AbortController();
  return lock(path, { signal: stop.signal, onWait: () => stop.abort() }).then(
    () => true,
    () => false,
  );
}

test('a suspended holder keeps its lock, however old, and a killed one frees it at once', async () => {
  const path = newPath();
  const holder = await start('hold', path);
  holder.kill('SIGSTOP');
  utimesSync(`${path}.lock`, 0, 0);
  expect(await isFree(path)).toBe(false);
  await kill(holder);
  expect(await isFree(path)).toBe(true);
});

test("a lock is free when another program has its holder's process id", async () => {
  const path = newPath();
  await kill(await start('hold', path));
  const other = await start('hold', newPath());
  const [name, , started] = readFileSync(`${path}.lock`, 'utf8').split(' ');
  // Where the start is a time of day, it is compared to within seconds.
  writeFileSync(`${path}.lock`, `${name} ${other.pid} ${Number(started) - 60_000 || started}`);
  expect(await isFree(path)).toBe(true);
});

test.each([
  ['is respected while it is being touched', 0, false],
  ['is free once it is old', -60_000, true],
  ['is free when the clock has been set back', 3_600_000, true],
])("an earlier version's lock %s", async (_, offsetMs, free) => {
  const path = newPath();
  mkdirSync(`${path}.lock`);
  utimesSync(`${path}.lock`, new Date(), new Date(Date.now() + offsetMs));
  expect(await isFree(path)).toBe(free);
});

test("six processes that find a dead holder's lock together lose no update", async () => {
  const path = newPath();
  await kill(await start('hold', path));
  const counters = await Promise.all(Array.from({ length: 6 }, () => start('count', path)));
  for (const counter of counters) counter.stdin?.end();
  await Promise.all(counters.map((counter) => once(counter, 'exit')));
  expect(new StateFile(path, z.number()).read()).toBe(300);
  expect(existsSync(`${path}.lock`)).toBe(false);
});

test.each([4000, 50_000])(
  'a file of %i bytes is whole while it is written, and when its writer is killed',
  async (size) => {
    const path = newPath();
    const file = new StateFile(path, z.string());
    const isWhole = (text = ''): boolean => text === text.charAt(0).repeat(size) && text !== '';
    for (let round = 0; round < 3; round++) {
      const writer = await start('rewrite', path, String(size));
      expect(Array.from({ length: 300 }, () => file.read()).every(isWhole)).toBe(true);
      await kill(writer);
      expect(isWhole(file.read())).toBe(true);
    }
  },
);
