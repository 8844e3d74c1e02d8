import { readlinkSync, realpathSync } from 'node:fs';
import { basename, dirname, isAbsolute, join, relative, resolve, sep } from 'node:path';
import { orUndefined } from '../errors/or-undefined.ts';

/** An id from a host or from agy as one harmless file name. */
export const fileName = (id: string): string =>
  id.slice(0, 100).replace(/[^\w-]/g, (character) => `%${character.charCodeAt(0).toString(16)}`);

/** Where a path really leads, even if the file or a link's target does not exist yet. */
export function realPath(path: string, links = 0): string {
  const real = orUndefined(() => realpathSync.native(path));
  if (real || dirname(path) === path || links > 40) return real ?? path;
  const parent = realPath(dirname(path), links);
  const target = orUndefined(() => readlinkSync(path));
  return target ? realPath(resolve(parent, target), links + 1) : join(parent, basename(path));
}

export function isInside(folder: string, path: string): boolean {
  const steps = relative(folder, path);
  return steps !== '..' && !steps.startsWith(`..${sep}`) && !isAbsolute(steps);
}

/** An absolute path, with `..` left for the file system to follow: after a link it does not lead where it seems to. */
export const underFolder = (folder: string, path: string): string =>
  isAbsolute(path) ? path : `${folder}${sep}${path}`;

/** The path in its plain form, or undefined if that would be another file than the one that it leads to. */
export function plainPath(folder: string, path: string): string | undefined {
  const plain = resolve(folder, path);
  return !path.includes('..') || realPath(plain) === realPath(underFolder(folder, path)) ? plain : undefined;
}
