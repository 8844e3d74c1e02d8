import { closeSync, lstatSync, openSync, readSync } from 'node:fs';
import { readdir } from 'node:fs/promises';
import { sep } from 'node:path';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { orUndefined } from '../errors/or-undefined.ts';
import { oneLine } from '../text/plain-text.ts';
import { isConversationId, locate, locateTranscripts, logsFolder, transcriptNames } from './agy-folder.ts';
import { parseRow } from './parse-row.ts';
import { type ConversationSummary, pageSize, readSummaries } from './summaries.ts';

// A title from the folders costs opening a file, which is too slow for thousands.
const titledCount = 100;
const headSize = 64 * 1024;

/** agy's conversations, newest first. */
export async function listConversations(agyDir: string): Promise<ConversationSummary[]> {
  const summaries = await readSummaries(agyDir);
  if (summaries.length > 0) return summaries.sort(newestFirst);
  const conversations = (await scanFolders(agyDir)).sort(newestFirst);
  const head = Buffer.allocUnsafe(headSize);
  for (const conversation of conversations.slice(0, titledCount)) {
    conversation.title = orUndefined(() => firstPrompt(agyDir, conversation.id, head)) || conversation.id;
  }
  return conversations;
}

const newestFirst = (a: ConversationSummary, b: ConversationSummary): number => b.updatedAt - a.updatedAt;

/** Each page is synchronous, because thousands of thread hops take several times as long as the calls themselves. */
async function scanFolders(agyDir: string): Promise<ConversationSummary[]> {
  const brain = locate(agyDir, 'brain', 'isDirectory');
  if (!brain) return [];
  const conversations: ConversationSummary[] = [];
  for (const [place, folder] of (await readdir(brain, { withFileTypes: true }).catch(() => [])).entries()) {
    if (place % pageSize === 0) await nextTurn();
    const id = folder.name;
    const updatedAt = folder.isDirectory() && isConversationId(id) ? lastWritten(brain, id) : undefined;
    if (updatedAt !== undefined) conversations.push({ id, title: id, updatedAt });
  }
  return conversations;
}

function lastWritten(brain: string, id: string): number | undefined {
  for (const name of transcriptNames) {
    const info = orUndefined(() => lstatSync([brain, id, logsFolder, name].join(sep), { throwIfNoEntry: false }));
    if (info?.isFile()) return Math.round(info.mtimeMs);
  }
  return undefined;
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
