import { randomUUID } from 'node:crypto';
import { writeFileSync } from 'node:fs';
import { rmdir } from 'node:fs/promises';
import { join } from 'node:path';
import * as z from 'zod/mini';
import { prune, uuid } from '../state/prune.ts';
import { inFolderOf } from '../state/small-file.ts';
import { pruneStateFiles } from '../state/state-file.ts';

const stagedName = new RegExp(`^${uuid}\\.\\w+$`);
const folderName = new RegExp(`^${uuid}$`);

export function stageFile(folder: string, extension: string, data: string | Buffer): string {
  const path = join(folder, `${randomUUID()}.${extension}`);
  inFolderOf(path, () => writeFileSync(path, data, { mode: 0o600 }));
  return path;
}

/** Deletes the old files that we staged for one conversation, and their folder if nothing else is in it. */
export async function clearStaged(folder: string, maxAgeMs: number): Promise<void> {
  await prune(folder, maxAgeMs, ({ name, isFolder, isPrivate }) => !isFolder && isPrivate && stagedName.test(name));
  // The hash of the instructions that a headless conversation has heard.
  await pruneStateFiles(folder, maxAgeMs, z.string());
  await rmdir(folder).catch(() => {});
}

/** Clears the folders of the conversations that have had no message for `maxAgeMs`. */
export function pruneStaged(root: string, maxAgeMs: number): Promise<void> {
  return prune(root, maxAgeMs, async ({ name, path, isFolder, isPrivate }) => {
    if (isFolder && isPrivate && folderName.test(name)) await clearStaged(path, maxAgeMs);
    // Never the folder as a whole: somebody may have put a file in it.
    return false;
  });
}
