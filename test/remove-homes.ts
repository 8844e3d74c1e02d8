import { readdirSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';

export const homePrefix = (vitestPid: number): string => `agy-${vitestPid}-`;

/** A shared worker outlives a file, so state that is written late brings that file's HOME back. */
export function teardown(): void {
  for (const name of readdirSync(tmpdir())) {
    if (name.startsWith(homePrefix(process.pid))) rmSync(join(tmpdir(), name), { recursive: true, force: true });
  }
}
