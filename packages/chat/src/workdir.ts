import { statSync, utimesSync } from 'node:fs';
import { dirname, parse, resolve } from 'node:path';
import { AgyError, newScratchFolder, orUndefined } from '@opencode-agy/engine';

import type { ChatsOptions } from './options/options.ts';

interface Earlier {
  /** Where this chat's conversation worked last. */
  previous?: string;
  notice?(text: string): void;
}

/** Where agy works. */
export function workdirFor(
  { workdirMode, scratchRoot }: Pick<ChatsOptions, 'workdirMode' | 'scratchRoot'>,
  directory: string,
  earlier: Earlier = {},
): string {
  return workdirMode === 'scratch' ? scratchFolder(resolve(scratchRoot), earlier) : projectFolder(resolve(directory));
}

function projectFolder(directory: string): string {
  const problem =
    directory === parse(directory).root ? 'is the root of the file system' : !isFolder(directory) && 'is not a folder';
  if (!problem) return directory;
  const message = `agy cannot work in ${directory}, which ${problem}. Start in a project folder, or set the option "workdirMode" to "scratch".`;
  throw new AgyError({ kind: 'bad-input', message });
}

function scratchFolder(root: string, { previous, notice }: Earlier): string {
  if (!previous || dirname(previous) !== root) return newScratchFolder(root);
  if (isFolder(previous)) {
    // Pruning goes by this time, and agy may change only files further down.
    utimesSync(previous, new Date(), new Date());
    return previous;
  }
  notice?.(
    "This chat's scratch folder is gone, so agy goes on in an empty one. A scratch folder is kept for 7 days after its last use.",
  );
  return newScratchFolder(root);
}

const isFolder = (path: string): boolean => orUndefined(() => statSync(path).isDirectory()) === true;
