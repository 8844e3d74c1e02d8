import { setTimeout as sleep } from 'node:timers/promises';
import { publishedTiming, type Timing } from '../script/scenario.ts';
import { scenario } from './control.ts';

export function delayOf(name: keyof Timing): number {
  const { timing = 'instant' } = scenario;
  if (timing === 'instant') return 0;
  return (timing === 'published' ? publishedTiming : timing)[name] ?? 0;
}

export async function pause(name: keyof Timing, signal?: AbortSignal): Promise<void> {
  const delay = delayOf(name);
  if (delay) await sleep(delay, undefined, { signal });
}

/** Keeps the process alive, and settles only by rejecting when the signal aborts. */
export async function hang(signal?: AbortSignal): Promise<never> {
  for (;;) await sleep(2 ** 30, undefined, { signal });
}

/** Stops waiting for the promise when the signal aborts. */
export function unlessAborted<T>(promise: Promise<T>, signal: AbortSignal): Promise<T> {
  return new Promise((resolve, reject) => {
    const abort = (): void => reject(signal.reason);
    if (signal.aborted) abort();
    signal.addEventListener('abort', abort, { once: true });
    promise.then(resolve, reject).finally(() => signal.removeEventListener('abort', abort));
  });
}
