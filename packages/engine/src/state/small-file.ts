import { randomUUID } from 'node:crypto';
import {
  closeSync,
  mkdirSync,
  openSync,
  readFileSync,
  readSync,
  renameSync,
  rmSync,
  writeFileSync,
  writeSync,
} from 'node:fs';
import { dirname } from 'node:path';
import { orUndefined } from '../errors/or-undefined.ts';
import { whenFree } from './windows.ts';

/**
 * Text that fits one page is padded to it with spaces and overwritten in place, which is many times cheaper than a
 * rename. The system copies a page whole even if the writer is killed, and that is not true of a longer write.
 */
const pageSize = 4096;
const firstRead = Buffer.alloc(pageSize + 1);
const secondRead = Buffer.alloc(pageSize + 1);

export const errorCode = (error: unknown): string | undefined => (error as NodeJS.ErrnoException).code;

/** Undefined when the file is missing or cannot be read. */
export const readText = (path: string): string | undefined =>
  orUndefined(() => withFile(path, 'r', (file) => readOpen(file).text));

/** Stores `text`, in place if `check` says that the old file stays. Throws what `check` or the disk throws. */
export function writeText(path: string, text: string, check: (old: string) => boolean): void {
  const fits = Buffer.byteLength(text) <= pageSize;
  const content = fits ? Buffer.alloc(pageSize, ' ') : Buffer.from(text);
  if (fits) content.write(text);
  try {
    const done = withFile(path, 'r+', (file) => {
      const old = readOpen(file);
      return check(old.text) && fits && old.size === pageSize && writeSync(file, content, 0, pageSize, 0) === pageSize;
    });
    if (done) return;
  } catch (error) {
    if (errorCode(error) !== 'ENOENT') throw error;
  }
  replace(path, content);
}

/** Runs `create`, and once more after making the folder if that was missing. */
export function inFolderOf<T>(path: string, create: () => T): T {
  try {
    return create();
  } catch (error) {
    if (errorCode(error) !== 'ENOENT') throw error;
    mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
    return create();
  }
}

/** A file that this makes can be read by this user only. */
export function withFile<T>(path: string, flags: string, use: (file: number) => T): T {
  const file = openSync(path, flags, 0o600);
  try {
    return use(file);
  } finally {
    closeSync(file);
  }
}

/** Enough of a file's start to tell what wrote it. */
export const readStart = (path: string): string | undefined =>
  orUndefined(() => withFile(path, 'r', (file) => firstRead.toString('utf8', 0, readPage(file, firstRead))));

const readPage = (file: number, buffer: Buffer): number => readSync(file, buffer, 0, buffer.length, 0);

function readOpen(file: number): { text: string; size?: number } {
  for (;;) {
    const size = readPage(file, firstRead);
    if (size > pageSize) return { text: readFileSync(file, 'utf8') };
    // Linux lets a read overlap another process's write, so a page counts only when two reads agree.
    if (
      size < pageSize ||
      (readPage(file, secondRead) === size && firstRead.compare(secondRead, 0, size, 0, size) === 0)
    )
      return { text: firstRead.toString('utf8', 0, size).trimEnd(), size };
  }
}

/** Not a library's atomic write, since those install signal handlers in the host as they load. */
function replace(path: string, content: Buffer): void {
  const draft = `${path}.${randomUUID()}.tmp`;
  try {
    // An fsync on every turn would hold up all the other chats, for a file that can be rebuilt.
    inFolderOf(path, () => writeFileSync(draft, content, { mode: 0o600 }));
    whenFree(() => renameSync(draft, path));
  } catch (error) {
    orUndefined(() => rmSync(draft));
    throw error;
  }
}
