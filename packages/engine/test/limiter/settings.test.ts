import { readFileSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterEach, expect, test, vi } from 'vitest';
import { describeStatus } from '../../src/limiter/limiter.ts';
import { admit, failure, run, setUp } from './harness.ts';

afterEach(() => void vi.unstubAllEnvs());

function stub(variables: Record<string, string>): void {
  for (const [name, value] of Object.entries(variables)) vi.stubEnv(`AGY_GUARD_${name}`, value);
}

test('the variables set the automated lane, and options win', () => {
  stub({ MIN_INTERVAL_MS: '1', JITTER_MS: '2', WINDOW_MS: '3', MAX_PER_WINDOW: '1e9' });
  stub({ DAILY_CAP: '5', MAX_QUEUE: '6', QUEUE_TIMEOUT_MS: '' });
  const { lanes } = setUp({ automated: { dailyCap: 50, maxQueue: undefined } }).limiter.status();
  expect(lanes.automated.limits).toEqual({
    concurrency: 1,
    minIntervalMs: 1,
    jitterMs: 2,
    windowMs: 3,
    maxPerWindow: 1e9,
    dailyCap: 50,
    maxQueue: 6,
    queueTimeoutMs: 120_000,
  });
  expect(lanes.interactive.limits).toMatchObject({ maxPerWindow: 30, dailyCap: 0 });
});

test('the variables set the breaker', async () => {
  stub({ BREAKER_THRESHOLD: '1', BREAKER_COOLDOWN_MS: '7200000' });
  const { limiter } = setUp();
  await run(limiter, failure('capacity'));
  await expect(admit(limiter)).rejects.toThrow('(in 2h)');
});

test('AGY_GUARD_ENABLED=off lifts the automated lane and the breaker', async () => {
  stub({ ENABLED: 'off' });
  const { limiter } = setUp();
  await run(limiter, failure('rate-limit'));
  await Promise.all(Array.from({ length: 12 }, () => admit(limiter, { lane: 'automated' })));
  expect(limiter.status()).toMatchObject({ breaker: { state: 'off' }, lanes: { automated: { running: 12 } } });
});

test.each([
  ['DAILY_CAP', 'ten', 'a whole number, 0 or more'],
  ['JITTER_MS', '-1', 'a whole number, 0 or more'],
  ['ENABLED', 'maybe', 'true or false'],
])('AGY_GUARD_%s=%s is refused by name', async (name, value, rule) => {
  stub({ [name]: value });
  const { limiter } = setUp();
  const message = `AGY_GUARD_${name} must be ${rule}, got "${value}". Correct it or unset it.`;
  await expect(admit(limiter)).rejects.toMatchObject({ kind: 'bad-input', message });
  expect(describeStatus(limiter.status())).toContain(message);
});

test('AGY_GUARD_STATE is shared across state folders, and the file it names is left alone', async () => {
  const path = join(tmpdir(), 'agy-guard-state.json');
  writeFileSync(path, '{"dailyCount":3}');
  stub({ STATE: path });
  await run(setUp().limiter, 'ok');
  expect(setUp().limiter.status().lanes.interactive.today).toBe(1);
  expect(readFileSync(path, 'utf8')).toBe('{"dailyCount":3}');
});
