import { expect, onTestFinished, test, vi } from 'vitest';
import { Watchdog } from '../src/turn/watchdog.ts';

test('an hour asleep is not silence, and ten minutes awake is', () => {
  vi.useFakeTimers();
  onTestFinished(() => void vi.useRealTimers());
  const [onStall, onSilence] = [vi.fn(), vi.fn()];
  new Watchdog({ limitMs: 600_000, isPaused: () => false, onSilence, onStall });
  vi.setSystemTime(Date.now() + 3_600_000);
  vi.advanceTimersByTime(599_000);
  expect([onStall.mock.calls.length, onSilence.mock.calls[0]]).toEqual([0, [30_000]]);
  vi.advanceTimersByTime(60_000);
  expect(onStall).toHaveBeenCalledOnce();
});
