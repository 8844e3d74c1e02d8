import { statSync } from 'node:fs';
import { AgyError } from '../errors/agy-error.ts';
import { orUndefined } from '../errors/or-undefined.ts';
import type { EngineConfig } from './config.ts';

/** The options that agy takes as flags, in each of its modes. They hold for a whole process. */
export function launchFlags({
  sandbox,
  agent,
  addDirs,
}: Pick<EngineConfig, 'sandbox' | 'agent' | 'addDirs'>): string[] {
  const missing = addDirs.find((folder) => !orUndefined(() => statSync(folder).isDirectory()));
  if (missing)
    throw new AgyError({
      kind: 'bad-input',
      what: `The option "addDirs" names ${missing}, which is not a folder`,
      fix: 'Create it, or take it out of the option.',
    });
  return [
    ...(sandbox ? ['--sandbox'] : []),
    ...(agent ? ['--agent', agent] : []),
    ...addDirs.flatMap((folder) => ['--add-dir', folder]),
  ];
}
