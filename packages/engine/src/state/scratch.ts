import { randomUUID } from 'node:crypto';
import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { day, prune, uuid } from './prune.ts';

const ourName = new RegExp(`^agy-run-${uuid}$`);
/** Earlier versions used `mkdtemp`. Six characters that a person might type, such as `backup`, prove nothing. */
const randomName = /^agy-run-(?=.*[a-z])(?=.+[A-Z])[a-zA-Z\d]{6}$/;

/** Makes an empty folder for agy to work in, and deletes those that have not been used for a week. */
export function newScratchFolder(root: string): string {
  const folder = join(root, `agy-run-${randomUUID()}`);
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  void prune(
    root,
    7 * day,
    ({ name, isFolder, isPrivate }) => isFolder && isPrivate && (ourName.test(name) || randomName.test(name)),
  );
  return folder;
}
