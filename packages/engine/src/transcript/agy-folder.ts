import { realpathSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { orUndefined } from '../errors/or-undefined.ts';
import { isInside } from '../state/paths.ts';

/** Ids end up in paths and in agy's arguments, so one has no dot or slash and does not look like a flag. */
export const isConversationId = (id: string): boolean => /^\w[\w-]{0,127}$/.test(id);

/** Each program keeps its conversations in a folder of its own, in the same layout. */
export const cliApp = 'antigravity-cli';
export const ideApps = ['antigravity', 'antigravity-ide'];

/** The real path of something in agy's folder. Undefined if it is missing, or if a link leads out of the folder. */
export function locate(
  agyDir: string,
  path: string,
  kind: 'isFile' | 'isDirectory' = 'isFile',
  app = cliApp,
): string | undefined {
  return orUndefined(() => {
    const given = join(agyDir, app, path);
    // Opening a pipe would block for ever.
    if (!statSync(given, { throwIfNoEntry: false })?.[kind]()) return undefined;
    const real = realpathSync.native(given);
    return isInside(realpathSync.native(agyDir), real) ? real : undefined;
  });
}

export const logsFolder = join('.system_generated', 'logs');

/** The better one first: the short file truncates what it holds. */
export const transcriptNames = ['transcript_full.jsonl', 'transcript.jsonl'];

export function locateTranscripts(agyDir: string, id: string, app = cliApp): string[] {
  if (!isConversationId(id)) return [];
  return transcriptNames.flatMap((name) => locate(agyDir, join('brain', id, logsFolder, name), 'isFile', app) ?? []);
}
