import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { AgyError, type QuotaScope } from '../../src/errors/agy-error.ts';
import { describeStatus, type Limiter } from '../../src/limiter/limiter.ts';
import { admit, enqueue, failure, freezeClock, noon, run, setUp } from './harness.ts';

beforeEach(() => void freezeClock());
afterEach(() => void vi.useRealTimers());

const pause = 300_000;

async function halfOpen(): Promise<Limiter> {
  const { limiter } = setUp();
  await run(limiter, failure('rate-limit'));
  await expect(admit(limiter)).rejects.toMatchObject({ resetsAt: noon + pause });
  vi.setSystemTime(noon + pause);
  return limiter;
}

test('four refusals in a row pause every lane, until a reset', async () => {
  const { limiter, other } = setUp();
  for (let turn = 0; turn < 4; turn++) await run(limiter, failure('capacity'));
  await expect(admit(limiter)).rejects.toThrow(
    'Requests to agy are paused because Google refused 4 turns in a row. ' +
      'The pause ends at 12:05 (in 5m). Run `opencode-agy reset` to end it now.',
  );
  await expect(admit(other, { lane: 'automated' })).rejects.toMatchObject({ kind: 'limited' });
  expect(describeStatus(other.status())).toContain('The pause ends at 12:05 (in 5m)');
  await other.reset();
  expect(limiter.status()).toMatchObject({ breaker: { state: 'closed' }, errorStreak: 0 });
});

test('a success ends the streak; a Stop, a denial, a bad option or a second release leaves it', async () => {
  const { limiter } = setUp();
  const slot = await admit(limiter);
  slot.release(failure('capacity'));
  slot.release(failure('capacity'));
  for (const result of ['neutral', failure('forbidden'), failure('bad-input'), failure('signed-out')] as const) {
    await run(limiter, result);
  }
  expect(limiter.status().errorStreak).toBe(1);
  await run(limiter, 'ok');
  expect(limiter.status().errorStreak).toBe(0);
});

test('a turn from before the pause does not end it', async () => {
  const { limiter } = setUp();
  const early = await admit(limiter);
  await run(limiter, failure('rate-limit'));
  early.release('ok');
  expect(limiter.status().breaker).toMatchObject({ state: 'open', until: noon + pause });
});

test('one probe runs at a time, a stopped one is replaced, and a success closes the breaker', async () => {
  const limiter = await halfOpen();
  const probe = await admit(limiter);
  const second = await enqueue(limiter, { lane: 'automated' });
  expect(second.reason).toContain('trial turn');
  probe.release('neutral');
  const secondProbe = await second.slot;
  const third = await enqueue(limiter);
  secondProbe.release('ok');
  await third.slot;
  expect(limiter.status().breaker.state).toBe('closed');
});

test('a failed probe starts a new pause, and refuses the turns that waited', async () => {
  const limiter = await halfOpen();
  const probe = await admit(limiter);
  const { slot } = await enqueue(limiter);
  probe.release(failure('capacity'));
  await expect(slot).rejects.toMatchObject({ kind: 'limited', resetsAt: noon + 2 * pause });
});

test('the child of a paused probe does not wait for it', async () => {
  const limiter = await halfOpen();
  (await admit(limiter)).pause();
  await run(limiter, 'ok', { lane: 'automated', onWait() {} });
  expect(limiter.status().breaker.state).toBe('closed');
});

test.each([
  ['gemini-4-neon-high', 'gemini-3.8-flash-low', 'gemini-4-argon-low'],
  ['gemini-4-argon-low', 'gemini-pro-orchestrator-argon', 'gemini-4-neon-high'],
  ['claude-opus-5-5-low', 'gpt-oss-120b-medium', 'gemini-4-neon-high'],
  ['custom', 'custom', undefined],
])('spent quota on %s closes %s but not %s, until its reset', async (model, closed, open) => {
  const { limiter } = setUp();
  const resetsAt = noon + 3_600_000;
  await run(limiter, failure('quota', resetsAt), { model });
  await expect(admit(limiter, { model: closed })).rejects.toMatchObject({ kind: 'quota', resetsAt });
  await run(limiter, 'ok', { model: open });
  vi.setSystemTime(resetsAt);
  await run(limiter, 'ok', { model: closed });
});

test('quota with no reset time closes its group for one pause, or until a reset', async () => {
  const { limiter } = setUp();
  await run(limiter, failure('quota'));
  expect(describeStatus(limiter.status())).toContain('Quota: Gemini models spent, resets at 12:05 (in 5m)');
  await limiter.reset();
  expect(limiter.status().closedGroups).toEqual([]);
});

test.each(['crash', 'timeout', 'network', 'protocol', 'failed', 'refused', 'ineligible'] as const)(
  'eight turns that end together with a failure of kind %s pause nothing',
  async (kind) => {
    const { limiter } = setUp();
    const slots = await Promise.all(Array.from({ length: 8 }, () => admit(limiter)));
    for (const slot of slots) slot.release(failure(kind));
    expect(limiter.status()).toMatchObject({ breaker: { state: 'closed' }, errorStreak: 0 });
  },
);

const spent = (quotaScope?: QuotaScope): AgyError => new AgyError({ kind: 'quota', what: 'Spent', quotaScope });

test.each([
  ['Google names the model', spent('model'), false],
  ['the account is an API key', spent(), true],
])('spent quota closes one model only when %s', async (_, error, quotaPerModel) => {
  const { limiter } = setUp();
  await run(limiter, error, { model: 'gemini-4-neon-high', quotaPerModel });
  await expect(admit(limiter, { model: 'gemini-4-neon-high' })).rejects.toMatchObject({ quotaScope: 'model' });
  await expect(admit(limiter, { model: 'gemini-3.8-flash-low' })).resolves.toBeDefined();
});

test('a spent balance closes every model', async () => {
  const { limiter } = setUp();
  await run(limiter, spent('account'), { quotaPerModel: true });
  await expect(admit(limiter, { model: 'claude-opus-5-5-low' })).rejects.toMatchObject({ quotaScope: 'account' });
});

test.each([
  ['failed', 500, 1],
  ['failed', 400, 0],
  ['refused', 413, 0],
  ['ineligible', 403, 0],
] as const)('an error of kind %s with status %i adds %i to the streak', async (kind, httpStatus, streak) => {
  const { limiter } = setUp();
  await run(limiter, new AgyError({ kind, what: kind, httpStatus }));
  expect(limiter.status().errorStreak).toBe(streak);
});
