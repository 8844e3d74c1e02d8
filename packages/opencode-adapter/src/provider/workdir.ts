import { statSync, utimesSync } from 'node:fs';
import { dirname, parse, resolve } from 'node:path';
import type { Options } from '@opencode-agy/chat';
import { AgyError, newScratchFolder, orUndefined } from '@opencode-agy/engine';

/** Where agy works. `previous` is where this chat's conversation worked last. */
export function workdirFor(options: Options, directory: string, previous?: string): string {
  return options.workdirMode === 'scratch'
    ? scratchFolder(resolve(options.scratchRoot), previous)
    : projectFolder(resolve(directory));
}

function projectFolder(directory: string): string {
  const problem =
    directory === parse(directory).root ? 'is the root of the file system' : !isFolder(directory) && 'is not a folder';
  if (!problem) return directory;
  const message = `agy cannot work in ${directory}, which ${problem}. Start in a project folder, or set the option "workdirMode" to "scratch".`;
  throw new AgyError({ kind: 'bad-input', message });
}

function scratchFolder(root: string, previous?: string): string {
  if (previous && dirname(previous) === root && isFolder(previous)) {
    // Pruning goes by this time, and agy may change only files further down.
    utimesSync(previous, new Date(), new Date());
    return previous;
  }
  return newScratchFolder(root);
}

const isFolder = (path: string): boolean => orUndefined(() => statSync(path).isDirectory()) === true;
