import { dirname } from 'node:path';
import { isInside } from './paths.ts';
import { errorCode, readText } from './small-file.ts';

/** A write or a removal that only this process knows of. */
interface Unsaved {
  /** Undefined for a removal. */
  text: string | undefined;
  /** What the file held at the time. When that changes, another process has written, and its word counts. */
  inPlaceOf: string | undefined;
  /** Why the disk refused it, and how to try again. */
  failure?: { error: unknown; retry(): void };
}

const maxUnsaved = 20_000;
const retryMs = 2000;
const unsaved = new Map<string, Unsaved>();
const notified = new Set<string>();
let timer: NodeJS.Timeout | undefined;

/** The file's text as this process knows it. */
export function currentText(path: string): string | undefined {
  const stored = readText(path);
  const kept = unsaved.get(path);
  if (kept && kept.inPlaceOf === stored) return kept.text;
  unsaved.delete(path);
  return stored;
}

export function keepInMemory(path: string, text: string | undefined, failure?: Unsaved['failure']): void {
  unsaved.delete(path);
  unsaved.set(path, { text, inPlaceOf: readText(path), failure });
  const [oldest] = unsaved.keys();
  if (oldest && unsaved.size > maxUnsaved) unsaved.delete(oldest);
  if (timer || !failure) return;
  timer = setInterval(retryAll, retryMs).unref();
  process.on('exit', retryAll);
}

export const dropFromMemory = (path: string): void => void unsaved.delete(path);

export const unsavedIn = (folder: string): string[] => [...unsaved.keys()].filter((path) => dirname(path) === folder);

/** Says why state is only in memory, once for each time that the folder stops taking writes. */
export function takeDiskNotice(stateDir: string): string | undefined {
  if (notified.has(stateDir)) return undefined;
  for (const [path, { failure }] of unsaved) {
    if (!failure || !isInside(stateDir, path)) continue;
    notified.add(stateDir);
    return `${cannotStore(stateDir, failure.error)}. Chats go on, and their state is kept in memory until it can be stored.`;
  }
  return undefined;
}

const causes = new Map([
  ['ENOSPC', 'the disk is full'],
  ['EDQUOT', 'the disk quota is used up'],
  ['EROFS', 'the disk is read-only'],
  ['EACCES', 'the disk denies permission to write'],
  ['EPERM', 'the disk denies permission to write'],
]);

export function cannotStore(stateDir: string, error: unknown): string {
  const code = errorCode(error);
  const cause = code ? (causes.get(code) ?? `the disk reports ${code}`) : (error as Error).message;
  return `State cannot be stored in ${stateDir}, because ${cause}`;
}

function retryAll(): void {
  for (const [path, kept] of [...unsaved]) {
    if (readText(path) !== kept.inPlaceOf) unsaved.delete(path);
    else kept.failure?.retry();
    // The disk still refuses, and asking for every file would stall the host. The next round starts with another.
    if (kept.failure && unsaved.has(path) && errorCode(kept.failure.error)) return;
  }
  if (unsaved.size > 0) return;
  clearInterval(timer);
  timer = undefined;
  process.off('exit', retryAll);
  notified.clear();
}
