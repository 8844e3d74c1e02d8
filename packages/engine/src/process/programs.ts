// Exported by its own path too, so that a client's interface can use it without loading the engine.
import { spawn } from 'node:child_process';
import { delimiter, isAbsolute, join } from 'node:path';
import which from 'which';
import { isWindows } from '../state/windows.ts';

/** Node's `spawn`, which on Windows also runs a `.cmd` or `.bat` file, with arguments that stay text. */
export const loadSpawn = async (): Promise<typeof spawn> =>
  isWindows ? (await import('./windows-spawn.ts')).spawn : spawn;

/** Windows' own list also has scripts such as `.js`, which it opens with some other program. */
const pathExt = '.exe;.com;.cmd;.bat';

/**
 * Every installed program of this name, best first. A path stands for itself. The current folder belongs to a project,
 * so it is not searched: neither first, as Windows does, nor through a relative entry of PATH.
 */
export function findPrograms(name: string, folders = foldersOnPath()): string[] {
  const places = /[\\/]/.test(name) ? [name] : folders.filter(isAbsolute).map((folder) => join(folder, name));
  return [...new Set(places.flatMap((place) => which.sync(place, { pathExt, nothrow: true }) ?? []))];
}

export const foldersOnPath = (path = process.env.PATH ?? ''): string[] =>
  path.split(delimiter).map((folder) => folder.replace(/^"(.*)"$/, '$1'));
