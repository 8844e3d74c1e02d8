import { closeSync, lstatSync, openSync, readdirSync, readSync } from 'node:fs';
import { sep } from 'node:path';
import { orUndefined } from '../errors/or-undefined.ts';
import { oneLine } from '../text/plain-text.ts';
import { isConversationId, locate, locateTranscripts, logsFolder, transcriptNames } from './agy-folder.ts';
import { parseRow } from './parse-row.ts';
import { type Conversation, readSummaries } from './summaries.ts';

export type { Conversation } from './summaries.ts';

// A title from the folders costs opening a file, which is too slow for thousands.
const titledCount = 100;
const headSize = 64 * 1024;

/** agy's conversations, newest first. */
export async function listConversations(agyDir: string): Promise<Conversation[]> {
  const summaries = await readSummaries(agyDir);
  if (summaries.length > 0) return summaries.sort(newestFirst);
  const conversations = scanFolders(agyDir).sort(newestFirst);
  const head = Buffer.allocUnsafe(headSize);
  for (const conversation of conversations.slice(0, titledCount)) {
    conversation.title = orUndefined(() => firstPrompt(agyDir, conversation.id, head)) || conversation.id;
  }
  return conversations;
}

const newestFirst = (a: Conversation, b: Conversation): number => b.updatedAt - a.updatedAt;

/** Synchronous, because thousands of thread hops take several times as long as the calls themselves. */
function scanFolders(agyDir: string): Conversation[] {
  const brain = locate(agyDir, 'brain', 'isDirectory');
  const folders = (brain && orUndefined(() => readdirSync(brain, { withFileTypes: true }))) || [];
  return folders.flatMap((folder) => {
    const id = folder.name;
    if (!folder.isDirectory() || !isConversationId(id)) return [];
    for (const name of transcriptNames) {
      const info = orUndefined(() => lstatSync([brain, id, logsFolder, name].join(sep), { throwIfNoEntry: false }));
      if (info?.isFile()) return { id, title: id, updatedAt: Math.round(info.mtimeMs) };
    }
    return [];
  });
}

function firstPrompt(agyDir: string, id: string, head: Buffer): string | undefined {
  // The short file suits a title: a long prompt still fits in its head.
  const path = locateTranscripts(agyDir, id).at(-1);
  if (!path) return undefined;
  const file = openSync(path, 'r');
  try {
    const start = head.subarray(0, readSync(file, head, 0, head.length, 0));
    const end = start.indexOf('\n');
    return oneLine(parseRow(end < 0 ? start : start.subarray(0, end))?.entry?.text ?? '');
  } finally {
    closeSync(file);
  }
}
