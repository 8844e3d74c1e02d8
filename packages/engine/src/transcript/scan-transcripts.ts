import { lstatSync } from 'node:fs';
import { readdir } from 'node:fs/promises';
import { sep } from 'node:path';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { orUndefined } from '../errors/or-undefined.ts';
import { isConversationId, locate, logsFolder, transcriptNames } from './agy-folder.ts';
import { pageSize } from './summaries.ts';

interface TranscriptFile {
  id: string;
  size: number;
  /** In epoch milliseconds. */
  updatedAt: number;
}

/** Each page is synchronous, because thousands of thread hops take several times as long as the calls themselves. */
export async function scanTranscripts(agyDir: string, app: string): Promise<TranscriptFile[]> {
  const brain = locate(agyDir, 'brain', 'isDirectory', app);
  if (!brain) return [];
  const files: TranscriptFile[] = [];
  for (const [place, folder] of (await readdir(brain, { withFileTypes: true }).catch(() => [])).entries()) {
    if (place % pageSize === 0) await nextTurn();
    const file = folder.isDirectory() && isConversationId(folder.name) && transcriptOf(brain, folder.name);
    if (file) files.push(file);
  }
  return files;
}

function transcriptOf(brain: string, id: string): TranscriptFile | undefined {
  for (const name of transcriptNames) {
    const info = orUndefined(() => lstatSync([brain, id, logsFolder, name].join(sep), { throwIfNoEntry: false }));
    if (info?.isFile()) return { id, size: info.size, updatedAt: Math.round(info.mtimeMs) };
  }
  return undefined;
}
