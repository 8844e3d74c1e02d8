import { readlinkSync, realpathSync } from 'node:fs';
import { basename, dirname, isAbsolute, join, relative, resolve, sep } from 'node:path';
import { AgyError } from '../errors/agy-error.ts';
import { orUndefined } from '../errors/or-undefined.ts';
import { sha256 } from '../text/sha256.ts';
import { isWindows, plainWindowsPath } from './windows.ts';

const maxPathLength = 4096;
const maxPathDepth = 256;
const maxLinks = 40;

export const overPathLimit = `more than ${maxPathLength} characters or ${maxPathDepth} levels`;

/** An id from a host or from agy as one harmless file name, which no other id has. */
export function fileName(id: string): string {
  // Only these characters escape to exactly two digits, so that the name can be read in one way.
  const escaped = /^[ -\xff]{0,100}$/.test(id)
    ? id.replace(/[^\w-]/g, (character) => `%${character.charCodeAt(0).toString(16)}`)
    : undefined;
  if (escaped !== undefined && escaped.length <= 200) return escaped;
  return `${id.slice(0, 40).replace(/[^\w-]/g, '_')}~${sha256(Buffer.from(id, 'utf16le'))}`;
}

/** Where a path really leads, even if the file or a link's target does not exist yet. Throws if it is too long. */
export function realPath(path: string): string {
  if (isTooLong(path)) throw new AgyError({ kind: 'bad-input', what: `The path has ${overPathLimit}` });
  // One count for the whole path: with a count for each level, links that loop would take for ever.
  let links = 0;
  const follow = (from: string): string => {
    const real = orUndefined(() => realpathSync.native(from));
    if (real || dirname(from) === from) return real ?? from;
    const parent = follow(dirname(from));
    const inParent = join(parent, basename(from));
    const target = orUndefined(() => readlinkSync(inParent));
    if (!target || ++links > maxLinks) return inParent;
    const next = underFolder(parent, target);
    return isTooLong(next) ? realPath(next) : follow(next);
  };
  return follow(isWindows ? plainWindowsPath(path) : path);
}

export const isTooLong = (path: string): boolean =>
  path.length > maxPathLength || path.split(/[\\/]/).length > maxPathDepth + 1;

export function isInside(folder: string, path: string): boolean {
  const steps = relative(folder, path);
  return steps !== '..' && !steps.startsWith(`..${sep}`) && !isAbsolute(steps);
}

/** An absolute path, with `..` left for the file system to follow: after a link it does not lead where it seems to. */
export function underFolder(folder: string, path: string): string {
  // Windows removes `..` as text, and takes the drive of `\file` from the folder.
  if (isWindows) return resolve(folder, path);
  return isAbsolute(path) ? path : `${folder}${sep}${path}`;
}
