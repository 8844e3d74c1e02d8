import { mkdtempSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { vi } from 'vitest';
import type { LimitOptions } from '../../src/config/limits.ts';
import { AgyError, type AgyErrorKind } from '../../src/errors/agy-error.ts';
import { Limiter, type Slot } from '../../src/limiter/limiter.ts';

type Request = Partial<Parameters<Limiter['admit']>[0]>;

export const noon = new Date(2027, 0, 15, 12).getTime();

/** Freezes the wall clock only: the limiter's timers go on, and see the time that a test sets. */
export const freezeClock = (): unknown => vi.useFakeTimers({ toFake: ['Date'], now: noon });

/** Two limiters on one folder, which know each other only through the file, as two processes do. */
export function setUp(limits?: LimitOptions): { limiter: Limiter; other: Limiter; stateDir: string } {
  const stateDir = mkdtempSync(join(tmpdir(), 'limiter-'));
  const options = { stateDir, account: 'default', limits };
  return { limiter: new Limiter(options), other: new Limiter(options), stateDir };
}

export const admit = (limiter: Limiter, request: Request = {}): Promise<Slot> =>
  limiter.admit({
    lane: 'interactive',
    model: 'gemini-4-neon-high',
    signal: new AbortController().signal,
    onWait: (reason) => console.error(`Unexpected wait. ${reason}`),
    ...request,
  });

/** Resolves once the turn is in the queue, and fails if it starts instead. */
export function enqueue(limiter: Limiter, request: Request = {}): Promise<{ reason: string; slot: Promise<Slot> }> {
  return new Promise((resolve, reject) => {
    const slot: Promise<Slot> = admit(limiter, { ...request, onWait: (reason) => resolve({ reason, slot }) });
    slot.then(() => reject(new Error('The turn did not wait.')), reject);
  });
}

export const failure = (kind: AgyErrorKind, resetsAt?: number): AgyError =>
  new AgyError({ kind, message: kind, resetsAt });

export async function run(limiter: Limiter, result: Parameters<Slot['release']>[0], request?: Request): Promise<void> {
  (await admit(limiter, request)).release(result);
}
