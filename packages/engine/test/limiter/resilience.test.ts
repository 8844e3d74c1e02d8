import { mkdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import fc from 'fast-check';
import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { countStart, emptyLedger, startsInWindow } from '../../src/limiter/ledger.ts';
import { readSettings } from '../../src/limiter/settings.ts';
import { admit, enqueue, failure, freezeClock, noon, run, setUp } from './harness.ts';

beforeEach(() => void freezeClock());
afterEach(() => {
  vi.useRealTimers();
  vi.unstubAllEnvs();
});

const hour = 3_600_000;

test('a clock that is set back makes no wait longer', async () => {
  const { limiter } = setUp({ interactive: { maxPerWindow: 1 } });
  await run(limiter, failure('rate-limit'));
  await expect(admit(limiter)).rejects.toMatchObject({ resetsAt: noon + 300_000 });
  vi.setSystemTime(noon - hour);
  await expect(admit(limiter)).rejects.toMatchObject({ resetsAt: noon - hour + 300_000 });
  vi.setSystemTime(noon - hour + 300_000);
  await run(limiter, 'ok');
});

test('the daily cap holds when the clock is set back to yesterday, and lifts at the same midnight', async () => {
  const { limiter } = setUp({ interactive: { dailyCap: 1 } });
  await run(limiter, 'ok');
  vi.setSystemTime(noon - 20 * hour);
  await expect(admit(limiter)).rejects.toMatchObject({ resetsAt: noon + 12 * hour });
});

test('a clock that was a year ahead does not hold the daily cap for a year', async () => {
  const { limiter } = setUp({ interactive: { dailyCap: 1 } });
  vi.setSystemTime(noon + 365 * 24 * hour);
  await run(limiter, 'ok');
  vi.setSystemTime(noon);
  await expect(admit(limiter)).rejects.toMatchObject({ resetsAt: noon + 12 * hour });
});

test.each([
  ['Pacific/Kiritimati', 'Pacific/Pago_Pago'],
  ['Europe/Berlin', 'Europe/London'],
  ['Asia/Tokyo', 'America/New_York'],
])('hosts in %s and %s share one daily cap', async (...zones) => {
  const { limiter } = setUp({ interactive: { dailyCap: 1 } });
  const starts: number[] = [];
  for (let hours = 0; hours < 5 * 24; hours++) {
    vi.stubEnv('TZ', zones[hours % 2]);
    vi.setSystemTime(noon + hours * hour);
    await run(limiter, 'ok').then(
      () => starts.push(hours),
      () => {},
    );
  }
  // The first day is a part of one.
  const gaps = starts.slice(2).map((start, index) => start - (starts[index + 1] ?? 0));
  expect(gaps.length).toBeGreaterThanOrEqual(3);
  expect(Math.min(...gaps)).toBeGreaterThanOrEqual(23);
});

test('a holder keeps its slot through a sleep, and loses it when it stays silent', async () => {
  const { limiter, other } = setUp();
  await admit(limiter);
  const running: number[] = [];
  for (let beat = 0; beat < 7; beat++) {
    vi.setSystemTime(noon + 8 * hour + beat * 5000);
    await other.reset();
    running.push(other.status().lanes.interactive.running);
  }
  expect(running).toEqual([1, 1, 1, 1, 1, 1, 0]);
});

test('a damaged file is set aside, and running turns are entered again', async () => {
  const { limiter, other } = setUp();
  await admit(limiter);
  writeFileSync(limiter.path, '{"version":1,"da');
  await admit(limiter);
  expect(other.status().lanes.interactive.running).toBe(2);
  expect(statSync(limiter.path).mode & 0o777).toBe(0o600);
});

test('a file from a newer version is left untouched, and limits hold within the process', async () => {
  const { limiter } = setUp({ interactive: { dailyCap: 1 } });
  mkdirSync(dirname(limiter.path));
  writeFileSync(limiter.path, '{"version":99,"data":{}}');
  await run(limiter, 'ok');
  await expect(admit(limiter)).rejects.toThrow("Today's cap");
  expect(readFileSync(limiter.path, 'utf8')).toBe('{"version":99,"data":{}}');
});

test('turns run and queue when nothing can be stored', async () => {
  const { limiter } = setUp({ interactive: { concurrency: 1 } });
  writeFileSync(dirname(limiter.path), 'a file in place of the folder');
  const first = await admit(limiter);
  const { slot } = await enqueue(limiter);
  first.release('ok');
  await slot;
  expect(limiter.status().lanes.interactive).toMatchObject({ running: 1, today: 2 });
});

test('the window stays small under any load, and errs by a sixtieth at most, on the strict side', () => {
  const limits = readSettings().lanes.interactive;
  const gaps = fc.array(fc.nat(600), { minLength: 300, maxLength: 600 });
  const property = fc.property(gaps, (list) => {
    const ledger = emptyLedger(noon);
    let now = noon;
    const times = list.map((gap) => (now += gap));
    for (const at of times) countStart(ledger, 'interactive', limits, at);
    const counted = startsInWindow(ledger, 'interactive', 60_000, now).reduce((sum, [, size]) => sum + size, 0);
    expect(counted).toBeGreaterThanOrEqual(times.filter((at) => at > now - 60_000).length);
    expect(counted).toBeLessThanOrEqual(times.filter((at) => at > now - 61_000).length);
    expect(ledger.lanes.interactive.starts.length).toBeLessThanOrEqual(61);
  });
  fc.assert(property, { seed: 1, numRuns: 20 });
});
