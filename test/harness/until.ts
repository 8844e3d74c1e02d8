import { setTimeout as sleep } from 'node:timers/promises';

type Pending = undefined | false;

/** Resolves with the first value of `read` that is neither `undefined` nor `false`. */
export async function until<T>(
  what: string | (() => string),
  read: () => T | Pending | Promise<T | Pending>,
  timeoutMs = 60_000,
): Promise<T> {
  const deadline = Date.now() + timeoutMs;
  for (let pause = 10; Date.now() < deadline; pause = Math.min(pause * 1.5, 100)) {
    const value = await read();
    if (value !== undefined && value !== false) return value;
    await sleep(pause);
  }
  throw new Error(`Waited ${timeoutMs} ms in vain for ${typeof what === 'string' ? what : what()}`);
}

export function contains(text: string, wanted: string | RegExp): boolean {
  return typeof wanted === 'string' ? text.includes(wanted) : text.search(wanted) >= 0;
}
