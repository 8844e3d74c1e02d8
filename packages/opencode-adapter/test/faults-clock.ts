import type { ChildProcess } from 'node:child_process';
import { subscribe, unsubscribe } from 'node:diagnostics_channel';
import type { Socket } from 'node:net';
import { onTestFinished, vi } from 'vitest';

const { setInterval: realInterval, clearInterval: clearReal } = globalThis;
const quietMs = 300;
const pastIdleLimitMs = 601_000;

const isRunning = (agy: ChildProcess): boolean => agy.exitCode === null && agy.signalCode === null;
const bytesFrom = (agy: ChildProcess): number => (agy.stdout as Socket | null)?.bytesRead ?? 0;

/**
 * Lets a test hang agy under the default time limits. Timers run at their own pace, until a hang has been planted and
 * every agy has fallen silent. Then ten minutes pass at once. Any other hang is left to hang.
 */
export function skipSilences() {
  const children: ChildProcess[] = [];
  const onChild = (message: unknown) => children.push((message as { process: ChildProcess }).process);
  const running = () => children.filter((child) => isRunning(child) && child.spawnargs?.includes('acp'));
  const frozen = new Set<ChildProcess>();
  const hangs = new Set<() => void>();
  let last = { bytes: 0, at: 0 };

  function tick(): void {
    children.splice(0, children.length, ...running());
    const bytes = children.reduce((sum, agy) => sum + bytesFrom(agy), 0);
    const isStarting = children.some((agy) => bytesFrom(agy) === 0 && !frozen.has(agy));
    if (bytes !== last.bytes || isStarting) last = { bytes, at: performance.now() };
    if (performance.now() - last.at < quietMs) return;
    last.at = performance.now();
    if (hangs.size > 0) vi.advanceTimersByTime(pastIdleLimitMs);
    else if (children.some((agy) => frozen.has(agy))) vi.advanceTimersByTime(60_000);
    for (const end of hangs) end();
    hangs.clear();
  }

  subscribe('child_process', onChild);
  const toFake = ['setTimeout', 'clearTimeout', 'setInterval', 'clearInterval'] as const;
  vi.useFakeTimers({ toFake: [...toFake], shouldAdvanceTime: true, advanceTimeDelta: 4 });
  const timer = realInterval(tick, 25);
  onTestFinished(() => {
    unsubscribe('child_process', onChild);
    clearReal(timer);
    for (const agy of frozen) agy.kill('SIGKILL');
    vi.useRealTimers();
  });

  /** Settles when the idle limit has passed. */
  function noteHang(): Promise<void> {
    last.at = performance.now();
    return new Promise((resolve) => hangs.add(resolve));
  }

  return {
    noteHang,
    /** Settles when the newest agy is dead, or has been frozen for longer than the idle limit. */
    async strike(how: 'kill' | 'freeze'): Promise<void> {
      const agy = running().at(-1);
      agy?.kill(how === 'kill' ? 'SIGKILL' : 'SIGSTOP');
      if (!agy || how === 'kill') return;
      frozen.add(agy);
      await noteHang();
    },
  };
}
