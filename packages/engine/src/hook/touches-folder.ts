import { homedir } from 'node:os';
import { basename, relative, resolve } from 'node:path';
import type { PrivateFolder } from '../channel/private-folder.ts';
import type { Step } from '../events/events.ts';
import { isInside, isTooLong, realPath, underFolder } from '../state/paths.ts';
import { isWindows } from '../state/windows.ts';
import type { Guest } from '../wsl/guest.ts';

/** Each costs a few system calls. */
const maxWordsFollowed = 100;

/** Whether a step reaches into the folder, or one of its siblings. What a program does once it runs cannot be seen. */
export function touchesFolder(
  { root, path }: PrivateFolder,
  { action, input, directory }: Step,
  guest?: Guest,
): boolean {
  const real = realPath(root);
  const leadsThere = (from: string, to: string): boolean => {
    // A command's word can be any length, and one that is too long even in its plain form is no path.
    const usable = [underFolder(from, to), resolve(from, to)].find((form) => !isTooLong(form));
    return usable !== undefined && isInside(real, realPath(usable));
  };
  const wordLeadsThere = (from: string, word: string): boolean => leadsThere(from, guest?.resolve(from, word) ?? word);
  const namesIt = (given: string): boolean => {
    // In WSL a backslash is bash's, which only escapes.
    const texts = guest ? [given, given.replaceAll('\\', '')] : [given];
    // `~` and `$HOME` both come before this.
    const underHome = isInside(homedir(), root) ? [`/${relative(homedir(), root)}`] : [];
    const names = [root, real, guest?.toGuest(root) ?? root, basename(path), ...underHome];
    return texts.map(plain).some((text) => names.some((name) => text.includes(plain(name))));
  };
  switch (action.kind) {
    case 'edit':
    case 'read':
    case 'search':
      return leadsThere(directory, action.path ?? '.');
    case 'command': {
      const words = [...new Set(['.', ...action.command.split(/[\s;|&<>()=`'"]+/)])].slice(0, maxWordsFollowed);
      return namesIt(action.command) || words.some((word) => wordLeadsThere(action.directory ?? directory, word));
    }
    case 'other':
      return (
        namesIt(JSON.stringify(input)) ||
        Object.values(input).some((value) => isPath(value) && wordLeadsThere(directory, value))
      );
    default:
      return false;
  }
}

/** Without quotes and escapes. On Windows, also with one kind of slash and one letter case. */
const plain = (text: string): string =>
  isWindows
    ? text
        .replace(/['"`^]/g, '')
        .replace(/[\\/]+/g, '/')
        .toLowerCase()
    : text.replace(/['"\\]/g, '');

const isPath = (value: unknown): value is string => typeof value === 'string' && value.length < 4096;
