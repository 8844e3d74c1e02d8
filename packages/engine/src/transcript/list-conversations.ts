import { readSync } from 'node:fs';
import { orUndefined } from '../errors/or-undefined.ts';
import { withFile } from '../state/small-file.ts';
import { oneLine } from '../text/plain-text.ts';
import { cliApp, locateTranscripts } from './agy-folder.ts';
import { parseRow, peek } from './parse-row.ts';
import { subagentStart } from './read-steps.ts';
import { scanTranscripts } from './scan-transcripts.ts';
import { type ConversationSummary, type Naming, readSummaries } from './summaries.ts';

interface Listing {
  /** The program whose conversations are wanted. */
  app?: string;
  nameOf?: Naming;
  /** A title from the folders costs opening a file, which is too slow for thousands. This many get one. */
  titled?: number;
}

const headSize = 64 * 1024;

/** agy's conversations, newest first. */
export async function listConversations(
  agyDir: string,
  { app = cliApp, nameOf = (prompt) => prompt, titled = 100 }: Listing = {},
): Promise<ConversationSummary[]> {
  const summaries = await readSummaries(agyDir, app, nameOf);
  if (summaries.length > 0) return summaries.sort(newestFirst);
  const head = Buffer.allocUnsafe(headSize);
  const conversations: ConversationSummary[] = [];
  for (const { id, updatedAt } of (await scanTranscripts(agyDir, app)).sort(newestFirst)) {
    // The short file suits a title: a long prompt still fits in its head.
    const path = conversations.length < titled && locateTranscripts(agyDir, id, app).at(-1);
    const line = path ? orUndefined(() => firstLine(path, head)) : undefined;
    if (line && peek(line)?.type === subagentStart) continue;
    const title = line ? nameOf(parseRow(line)?.entry?.text ?? '') : id;
    if (title !== undefined) conversations.push({ id, title: (line && oneLine(title)) || id, updatedAt });
  }
  return conversations;
}

const newestFirst = (a: { updatedAt: number }, b: { updatedAt: number }): number => b.updatedAt - a.updatedAt;

function firstLine(path: string, head: Buffer): Buffer {
  const start = head.subarray(
    0,
    withFile(path, 'r', (file) => readSync(file, head, 0, head.length, 0)),
  );
  const end = start.indexOf('\n');
  return end < 0 ? start : start.subarray(0, end);
}
