import { readdirSync, renameSync, statSync, unlinkSync } from 'node:fs';
import { join } from 'node:path';
import * as z from 'zod/mini';
import { orUndefined } from '../errors/or-undefined.ts';
import { pruneLocks } from './lock.ts';
import { isPrivate, prune, uuid } from './prune.ts';
import { readStart, readText, writeText } from './small-file.ts';
import { currentText, dropFromMemory, keepInMemory, unsavedIn } from './unsaved.ts';
import { isWindows } from './windows.ts';

const version = 1;
const opening = `{"version":${version},"data":`;
const envelope = z.object({ version: z.number(), data: z.optional(z.unknown()) });

/**
 * A small versioned JSON file that only this user can read. No method throws: a full disk must not stop a chat, so what
 * cannot be stored is kept in memory. The calls are synchronous because they cost less than a thread hop.
 */
export class StateFile<T> {
  /** The last text that was found to be sound, which spares a write after a read its parse. */
  private sound?: string;
  /** The last text that this object wrote, which needs no check when it is read back. */
  private written?: string;

  constructor(
    readonly path: string,
    private readonly schema: z.ZodMiniType<T>,
  ) {}

  /** Undefined when the file is missing, damaged, from a newer version or not ours. */
  read(): T | undefined {
    return this.parse(currentText(this.path))?.data;
  }

  exists(): boolean {
    return currentText(this.path) !== undefined;
  }

  /** False when it is only in memory. A damaged file is set aside; a newer version's, or anybody else's, stays as it is. */
  write(data: T): boolean {
    return this.store(serialise(data));
  }

  /** Makes `data` what this process reads, until the file changes. */
  keepInMemory(data: T): void {
    keepInMemory(this.path, serialise(data));
  }

  remove(): void {
    this.store(undefined);
  }

  private store(text: string | undefined): boolean {
    try {
      if (text === undefined) this.unlink();
      else this.overwrite(text);
      dropFromMemory(this.path);
      return true;
    } catch (error) {
      if (text === undefined && this.parse(readText(this.path)) === undefined) dropFromMemory(this.path);
      else keepInMemory(this.path, text, { error, retry: () => this.store(text) });
      return false;
    }
  }

  private overwrite(text: string): void {
    writeText(this.path, text, (old) => this.check(old));
    this.sound = this.written = text;
  }

  private unlink(): void {
    const old = readText(this.path);
    if (old !== undefined && this.check(old)) unlinkSync(this.path);
  }

  /** True for a sound file. Sets a damaged one aside, and throws if the file is not ours to change. */
  private check(text: string): boolean {
    if (text === this.sound || this.parse(text)) return true;
    const json: unknown = orUndefined(() => JSON.parse(text));
    if ((envelope.safeParse(json).data?.version ?? 0) > version)
      throw new Error(`${this.path} is from a newer version`);
    // A crash of the machine can leave any bytes, but not another mode. Windows has no modes, and leaves zeros.
    const isCrashed = isWindows ? /^\0*$/.test(text) : json === undefined && isPrivate(statSync(this.path));
    const isOurs = text.startsWith(opening) || isCrashed;
    if (!isOurs) throw new Error(`${this.path} belongs to another program`);
    renameSync(this.path, `${this.path}.damaged`);
    return false;
  }

  private parse(text: string | undefined): { data: T } | undefined {
    if (text === undefined) return undefined;
    if (text === this.written) return JSON.parse(text);
    const stored = orUndefined(() => envelope.parse(JSON.parse(text)));
    const result = stored?.version === version ? this.schema.safeParse(stored.data) : undefined;
    if (!result?.success) return undefined;
    this.sound = text;
    return result;
  }
}

const serialise = (data: unknown): string => JSON.stringify({ version, data });

/** The paths of a folder's state files, those that are only in memory included. */
export function stateFilesIn(folder: string): string[] {
  const stored = (orUndefined(() => readdirSync(folder)) ?? []).map((name) => join(folder, name));
  return [...new Set([...stored, ...unsavedIn(folder)])].filter((path) => path.endsWith('.json'));
}

const leftover = new RegExp(`\\.json\\.(damaged|${uuid}\\.tmp)$`);

/** Deletes a folder's old state files, and what killed processes have left beside them. */
export async function pruneStateFiles(folder: string, maxAgeMs: number, schema: z.ZodMiniType): Promise<void> {
  await prune(folder, maxAgeMs, ({ name, path, isFolder }) => {
    const start = isFolder ? undefined : readStart(path);
    if (leftover.test(name)) return start?.startsWith(opening) === true || (start === '' && name.endsWith('.tmp'));
    return (
      name.endsWith('.json') && start?.startsWith(opening) === true && new StateFile(path, schema).read() !== undefined
    );
  });
  await pruneLocks(folder, maxAgeMs);
}
