import { dirname, join } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import * as z from 'zod/mini';
import { day } from '../state/prune.ts';
import { pruneStateFiles, StateFile } from '../state/state-file.ts';
import { sha256 } from '../text/sha256.ts';

const schema = z.array(z.object({ name: z.string(), description: z.optional(z.string()) }));

/** One of agy's own commands or skills. */
export type AgyCommand = z.infer<typeof schema>[number];

/** What agy offered when it last opened a session in that directory. A project can add skills of its own. */
export const cachedCommands = (stateDir: string, directory: string): AgyCommand[] =>
  fileOf(stateDir, directory).read() ?? [];

export function cacheCommands(stateDir: string, directory: string, commands: AgyCommand[]): void {
  const file = fileOf(stateDir, directory);
  if (isDeepStrictEqual(file.read(), commands)) return;
  file.write(commands);
  setTimeout(() => pruneStateFiles(dirname(file.path), 90 * day, schema), 5000).unref();
}

function fileOf(stateDir: string, directory: string): StateFile<AgyCommand[]> {
  const name = sha256(directory).slice(0, 32);
  return new StateFile(join(stateDir, 'commands', `${name}.json`), schema);
}
