import { lstatSync, rmdirSync, unlinkSync, writeSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { orUndefined } from '../errors/or-undefined.ts';
import { isRunning, thisProcess } from './holder.ts';
import { prune } from './prune.ts';
import { errorCode, inFolderOf, readText, withFile } from './small-file.ts';
import { whenFree } from './windows.ts';

interface LockOptions {
  signal?: AbortSignal;
  /** Called once, when the wait has become long enough to notice. */
  onWait?: () => void;
}

type Unlock = () => void;

const opening = 'opencode-agy ';
const unsignedLifeMs = 5000;
const retryMs = 2000;

/**
 * The lock files that this process holds, so that its own turns take turns even if the disk takes no file. Global,
 * because a host can load this module more than once.
 */
const registry = globalThis as Record<symbol, Set<string> | undefined>;
const held = registry[Symbol.for('opencode-agy.locks')] ?? new Set<string>();
registry[Symbol.for('opencode-agy.locks')] = held;

/**
 * Takes the lock for `path` across processes, and returns its release. The lock is a file that names its holder: a
 * suspended holder keeps it, and a dead one's is free at once.
 */
export async function lock(path: string, { signal, onWait }: LockOptions = {}): Promise<Unlock> {
  for (let tries = 0; ; tries++) {
    signal?.throwIfAborted();
    const unlock = tryLock(path) ?? (await takeOver(path));
    if (unlock) return unlock;
    if (tries === 14) onWait?.();
    await sleep(Math.min(2 ** tries, 100) * (0.5 + Math.random()), undefined, { signal });
  }
}

/** Undefined if the lock is taken, even by a dead process. */
export function tryLock(path: string): Unlock | undefined {
  const file = `${path}.lock`;
  if (held.has(file)) return undefined;
  let made = false;
  const sign = (descriptor: number): void => {
    made = true;
    writeSync(descriptor, opening + thisProcess());
  };
  try {
    inFolderOf(file, () => whenFree(() => withFile(file, 'wx', sign)));
  } catch (error) {
    if (errorCode(error) === 'EEXIST') return undefined;
    // On a full or read-only disk nobody can store a lock, and the chat goes on without one.
  }
  return hold(file, made);
}

export const isLocked = (path: string): boolean => held.has(`${path}.lock`) || readText(`${path}.lock`) !== undefined;

/** Deletes the old locks of processes that were killed. */
export const pruneLocks = (folder: string, maxAgeMs: number): Promise<void> =>
  prune(folder, maxAgeMs, async ({ name, path }) => {
    return name.endsWith('.lock') && readText(path)?.startsWith(opening) === true && (await isAbandoned(path));
  });

function hold(file: string, isStored: boolean): Unlock {
  held.add(file);
  let released = false;
  return () => {
    if (released) return;
    released = true;
    held.delete(file);
    if (isStored) discard(file);
  };
}

/** Others wait for as long as the file names a living process, so a removal that fails is tried again. */
function discard(file: string): void {
  try {
    unlinkSync(file);
  } catch (error) {
    if (errorCode(error) !== 'ENOENT') discardLater(file);
  }
}

function discardLater(file: string): void {
  setTimeout(() => {
    if (held.has(file)) discardLater(file);
    else if (readText(file) === opening + thisProcess()) discard(file);
  }, retryMs).unref();
}

async function takeOver(path: string): Promise<Unlock | undefined> {
  const file = `${path}.lock`;
  if (!(await isAbandoned(file))) return undefined;
  // Under a lock of its own: else the slower of two waiters would remove the lock that the faster has just taken.
  const unlockRemoval = tryLock(file) ?? (await takeOver(file));
  if (!unlockRemoval) return undefined;
  try {
    if (!(await isAbandoned(file)) || held.has(file)) return undefined;
    const text = readText(file);
    if (text && !text.startsWith(opening)) return hold(file, false);
    (text === undefined ? rmdirSync : unlinkSync)(file);
    return tryLock(path);
  } catch {
    return hold(file, false);
  } finally {
    unlockRemoval();
  }
}

async function isAbandoned(file: string): Promise<boolean> {
  if (held.has(file)) return false;
  const text = readText(file);
  if (text === opening + thisProcess()) return true;
  // The holder may have let go and ended while we asked, and the file then be somebody else's.
  if (text?.startsWith(opening)) return !(await isRunning(text.slice(opening.length))) && readText(file) === text;
  // Its holder was killed before it could sign, or is an earlier version, which keeps touching a folder.
  return orUndefined(() => Math.abs(Date.now() - lstatSync(file).mtimeMs) > unsignedLifeMs) === true;
}
