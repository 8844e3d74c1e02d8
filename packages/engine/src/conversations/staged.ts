import { randomUUID } from 'node:crypto';
import { lstatSync, readdirSync, readFileSync, rmdirSync, unlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import * as z from 'zod/mini';
import { orUndefined } from '../errors/or-undefined.ts';
import { fileName } from '../state/paths.ts';
import { isPrivate, prune, uuid } from '../state/prune.ts';
import { inFolderOf } from '../state/small-file.ts';
import { StateFile } from '../state/state-file.ts';
import { isWindows } from '../state/windows.ts';

const stagedName = new RegExp(`^${uuid}\\.\\w+$`);
const folderName = new RegExp(`^${uuid}$`);

export function stageFile(folder: string, extension: string, data: string | Buffer): string {
  const path = join(folder, `${randomUUID()}.${extension}`);
  inFolderOf(path, () => writeFileSync(path, data, { mode: 0o600 }));
  return path;
}

/** A file that we staged under `root`, by the path that agy was given. That may be WSL's, so only its end is used. */
export function readStaged(root: string, path: string): string | undefined {
  const [id = '', name = ''] = path.split(/[\\/]/).slice(-2);
  const folder = join(root, fileName(id));
  return orUndefined(() => (isStaged(folder, name) ? readFileSync(join(folder, name), 'utf8') : undefined));
}

/** Deletes the files that we staged for one conversation, and their folder if nothing else is in it. */
export function clearStaged(folder: string): void {
  orUndefined(() => {
    for (const name of readdirSync(folder)) if (isStaged(folder, name)) unlinkSync(join(folder, name));
    rmdirSync(folder);
  });
}

/** Clears the folders of the conversations that have had no message for `maxAgeMs`. */
export function pruneStaged(root: string, maxAgeMs: number): Promise<void> {
  return prune(root, maxAgeMs, ({ name, path, isFolder, isPrivate }) => {
    if (isFolder && isPrivate && folderName.test(name)) clearStaged(path);
    // Never the folder as a whole: somebody may have put a file in it.
    return false;
  });
}

function isStaged(folder: string, name: string): boolean {
  const path = join(folder, name);
  // The hash of the instructions that a headless conversation has heard.
  if (name === 'instructions.json') return new StateFile(path, z.string()).read() !== undefined;
  return stagedName.test(name) && (isPrivate(lstatSync(path)) || isWindows);
}
