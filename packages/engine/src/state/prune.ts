import { readdir, rm, stat } from 'node:fs/promises';
import { join } from 'node:path';

export const day = 86_400_000;

/** Deletes the entries of a folder that have not changed for `maxAgeMs`. Never fails. */
export async function prune(folder: string, maxAgeMs: number, prefix = ''): Promise<void> {
  const names = await readdir(folder).catch(() => []);
  for (const name of names.filter((entry) => entry.startsWith(prefix))) {
    const path = join(folder, name);
    const info = await stat(path).catch(() => undefined);
    if (info && Date.now() - info.mtimeMs > maxAgeMs) await rm(path, { recursive: true, force: true }).catch(() => {});
  }
}
