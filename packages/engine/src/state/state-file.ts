import { randomUUID } from 'node:crypto';
import { mkdirSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import * as z from 'zod/mini';
import { orUndefined } from '../errors/or-undefined.ts';

const version = 1;
const envelope = z.object({ version: z.number(), data: z.unknown() });

/**
 * A small versioned JSON file that only this user can read. Everything kept this way can be rebuilt, so no method
 * throws: a full disk must not stop a chat. The calls are synchronous because they cost less than a thread hop.
 */
export class StateFile<T> {
  constructor(
    readonly path: string,
    private readonly schema: z.ZodMiniType<T>,
  ) {}

  /** Undefined when the file is missing, from a newer version, or damaged. A damaged file is set aside. */
  read(): T | undefined {
    return this.load().data;
  }

  /** False when nothing was stored. A file from a newer version is left untouched. */
  write(data: T): boolean {
    if (this.isNewer()) return false;
    // Not a library's atomic write, since those install signal handlers in the host as they load.
    const draft = `${this.path}.${randomUUID()}.tmp`;
    try {
      mkdirSync(dirname(this.path), { recursive: true, mode: 0o700 });
      // An fsync on every turn would hold up all the other chats, for a file that can be rebuilt.
      writeFileSync(draft, JSON.stringify({ version, data }), { mode: 0o600 });
      renameSync(draft, this.path);
      return true;
    } catch {
      orUndefined(() => rmSync(draft));
      return false;
    }
  }

  remove(): void {
    if (!this.isNewer()) orUndefined(() => rmSync(this.path, { force: true }));
  }

  private isNewer(): boolean {
    // Our own file is known by its start, which spares every write a parse.
    return (
      !orUndefined(() => readFileSync(this.path, 'utf8'))?.startsWith(`{"version":${version},`) &&
      this.load().newer === true
    );
  }

  private load(): { data?: T; newer?: true } {
    const text = orUndefined(() => readFileSync(this.path, 'utf8'));
    if (text === undefined) return {};
    try {
      const stored = envelope.parse(JSON.parse(text));
      return stored.version > version ? { newer: true } : { data: this.schema.parse(stored.data) };
    } catch {
      orUndefined(() => renameSync(this.path, `${this.path}.damaged`));
      return {};
    }
  }
}
