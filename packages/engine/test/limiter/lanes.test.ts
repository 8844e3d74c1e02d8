import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { describeStatus, Limiter } from '../../src/limiter/limiter.ts';
import { admit, enqueue, freezeClock, noon, run, setUp } from './harness.ts';

beforeEach(() => void freezeClock());
afterEach(() => void vi.useRealTimers());

const single = { interactive: { concurrency: 1 } };

test('turns start in the order of their arrival, across limiters', async () => {
  const { limiter, other } = setUp(single);
  const first = await admit(limiter);
  const order: number[] = [];
  const turns: Promise<void>[] = [];
  for (const [index, each] of [other, limiter, other].entries()) {
    const { reason, slot } = await enqueue(each);
    expect(reason).toBe('Waiting: the limit is 1 interactive turn at once.');
    turns.push(
      slot.then((held) => {
        order.push(index);
        held.release('ok');
      }),
    );
  }
  first.release('ok');
  await Promise.all(turns);
  expect(order).toEqual([0, 1, 2]);
});

test('of 25 turns at once, 8 run, 16 wait and the last is refused', async () => {
  const { limiter } = setUp();
  const stop = new AbortController();
  const request = (): Promise<unknown> => admit(limiter, { signal: AbortSignal.any([stop.signal]), onWait() {} });
  const turns = Promise.allSettled(Array.from({ length: 24 }, request));
  await expect(request()).rejects.toMatchObject({ kind: 'limited', message: expect.stringContaining('queue') });
  expect(limiter.status().lanes.interactive).toMatchObject({ running: 8, queued: 16, today: 8 });
  stop.abort();
  await turns;
});

test('lanes and accounts do not hold each other up', async () => {
  const { limiter, stateDir } = setUp(single);
  const work = new Limiter({ stateDir, account: '../work', limits: single });
  await Promise.all([admit(limiter), admit(limiter, { lane: 'automated' }), admit(work)]);
  expect(work.status().lanes).toMatchObject({ interactive: { running: 1 }, automated: { running: 0 } });
  expect(work.path.startsWith(stateDir)).toBe(true);
});

test('a child runs while its parent is paused, and resuming neither waits nor counts', async () => {
  const { limiter, other } = setUp(single);
  const parent = await admit(limiter);
  parent.pause();
  await admit(other, { onWait() {} });
  parent.resume();
  expect(limiter.status().lanes.interactive).toMatchObject({ running: 2, today: 2 });
  parent.release('ok');
  parent.resume();
  expect(limiter.status().lanes.interactive.running).toBe(1);
});

test('a turn that is answered at once keeps its slot, so the lane does not overfill', async () => {
  const { limiter } = setUp(single);
  const first = await admit(limiter);
  const second = await enqueue(limiter);
  first.pause();
  await limiter.reset();
  first.resume();
  expect(limiter.status().lanes.interactive).toMatchObject({ running: 1, queued: 1 });
  first.release('ok');
  await second.slot;
});

test('a stopped wait rejects with the reason, leaves the queue and is not counted', async () => {
  const { limiter, other } = setUp(single);
  await admit(limiter);
  const stop = new AbortController();
  const { slot } = await enqueue(other, { signal: stop.signal });
  stop.abort('stopped');
  await expect(slot).rejects.toBe('stopped');
  await expect(admit(other, { signal: stop.signal })).rejects.toBe('stopped');
  await vi.waitFor(() => expect(limiter.status().lanes.interactive).toMatchObject({ queued: 0, today: 1 }), {
    interval: 1,
    timeout: 20_000,
  });
});

test('a wait that times out gives its reason', async () => {
  const { limiter } = setUp(single);
  await admit(limiter);
  const { slot } = await enqueue(limiter, { queueTimeoutMs: 1 });
  await expect(slot).rejects.toMatchObject({ kind: 'limited', message: expect.stringContaining('turn at once') });
});

test('automated turns are 1.5 to 2 s apart', async () => {
  const { limiter } = setUp();
  await run(limiter, 'ok', { lane: 'automated' });
  vi.setSystemTime(noon + 1499);
  const { reason, slot } = await enqueue(limiter, { lane: 'automated' });
  expect(reason).toContain('spaced out');
  vi.setSystemTime(noon + 2000);
  await slot;
});

test('the window slides, and a wait that cannot end in time is refused at once', async () => {
  const { limiter } = setUp({ interactive: { maxPerWindow: 2 } });
  await run(limiter, 'ok');
  vi.setSystemTime(noon + 30_000);
  await run(limiter, 'ok');
  await expect(admit(limiter, { queueTimeoutMs: 10_000 })).rejects.toMatchObject({ resetsAt: noon + 60_000 });
  const { reason, slot } = await enqueue(limiter);
  expect(reason).toBe('Waiting: the limit is 2 interactive turns in 1m.');
  vi.setSystemTime(noon + 60_000);
  await slot;
  expect(limiter.status().lanes.interactive).toMatchObject({ inWindow: 2, today: 3 });
});

test('the daily cap outlasts a reset and lifts at local midnight', async () => {
  const { limiter, other } = setUp({ interactive: { dailyCap: 1 } });
  const midnight = new Date(2027, 0, 16).getTime();
  await run(limiter, 'ok');
  await limiter.reset();
  await expect(admit(other)).rejects.toMatchObject({ kind: 'limited', resetsAt: midnight });
  vi.setSystemTime(midnight);
  await run(other, 'ok');
  expect(describeStatus(other.status())).toEqual([
    'Interactive: 0/8 running, 0 queued, 1/30 in 1m, 1/1 today',
    'Automated: 0/1 running, 0 queued, 0/10 in 1m, 0/500 today',
    'Breaker: closed',
  ]);
});
