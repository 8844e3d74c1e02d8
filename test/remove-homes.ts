import { readdirSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { removeFolder } from './remove-folder.ts';

export const homePrefix = (vitestPid: number): string => `agy-${vitestPid}-`;

/** A shared worker outlives a file, so state that is written late brings that file's HOME back. */
export async function teardown(): Promise<void> {
  for (const name of readdirSync(tmpdir())) {
    if (name.startsWith(homePrefix(process.pid))) await removeFolder(join(tmpdir(), name));
  }
}
