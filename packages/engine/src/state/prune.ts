import type { Stats } from 'node:fs';
import { lstat, readdir, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { isWindows } from './windows.ts';

export const day = 86_400_000;

/** The pattern of `randomUUID()`, for the names that we give. */
export const uuid = '[\\da-f]{8}(?:-[\\da-f]{4}){3}-[\\da-f]{12}';

export interface Entry {
  name: string;
  path: string;
  isFolder: boolean;
  /** It has our mode, or the system has no modes. */
  isPrivate: boolean;
}

/** Whether it has the mode that we give to all we make. Windows has no modes, so this is never true there. */
export const isPrivate = (info: Stats): boolean => (info.mode & 0o777) === (info.isDirectory() ? 0o700 : 0o600);

/**
 * Deletes the entries of a folder that have not changed for `maxAgeMs` and that `isOurs` recognises: the folder may
 * be one that the user keeps files in. Never follows a link, and never fails.
 */
export async function prune(
  folder: string,
  maxAgeMs: number,
  isOurs: (entry: Entry) => boolean | Promise<boolean>,
): Promise<void> {
  for (const name of await readdir(folder).catch(() => [])) {
    const path = join(folder, name);
    const info = await lstat(path).catch(() => undefined);
    if (!info || !(info.isFile() || info.isDirectory()) || Date.now() - info.mtimeMs <= maxAgeMs) continue;
    const entry = {
      name,
      path,
      isFolder: info.isDirectory(),
      isPrivate: isPrivate(info) || isWindows,
    };
    if (await isOurs(entry)) await rm(path, { recursive: true, force: true }).catch(() => {});
  }
}
