import { expect, onTestFinished, test, vi } from 'vitest';
import { Watchdog } from '../../src/turn/watchdog.ts';

test('an hour asleep is not silence, and ten minutes awake is', async () => {
  vi.useFakeTimers();
  onTestFinished(() => void vi.useRealTimers());
  const [onStall, onSilence] = [vi.fn(), vi.fn()];
  void new Watchdog({ limitMs: 600_000, isPaused: () => false, onSilence }).stalled.then(onStall);
  vi.setSystemTime(Date.now() + 3_600_000);
  await vi.advanceTimersByTimeAsync(599_000);
  expect(onStall).not.toHaveBeenCalled();
  expect(onSilence).toHaveBeenNthCalledWith(1, 30_000);
  await vi.advanceTimersByTimeAsync(60_000);
  expect(onStall).toHaveBeenCalledOnce();
});
