import { existsSync } from 'node:fs';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { fileURLToPath, pathToFileURL } from 'node:url';
import { orUndefined } from '../errors/or-undefined.ts';
import { oneLine, plainText } from '../text/plain-text.ts';
import { isConversationId, locate } from './agy-folder.ts';

export interface ConversationSummary {
  id: string;
  /** The id, when there is nothing better. */
  title: string;
  directory?: string;
  /** In epoch milliseconds; 0 when unknown. */
  updatedAt: number;
}

/** What to call a conversation that begins with this text. Undefined leaves it out. */
export type Naming = (prompt: string) => string | undefined;

type SummaryRow = Record<string, unknown>;

/** The part of `node:sqlite` that is used. Node 20 has neither the module nor its types. */
interface Sqlite {
  DatabaseSync: new (
    path: string,
    options: { readOnly: true },
  ) => { prepare(sql: string): { all(after: unknown): SummaryRow[] }; close(): void };
}

/** Reading is synchronous, so the thread is given back after each page. */
export const pageSize = 1000;

// Leaves out agy's own subagents, and sessions that never got a prompt.
const query = `
  SELECT rowid AS place, conversation_id AS id, substr(title, 1, 1000) AS title, substr(preview, 1, 1000) AS preview,
    last_modified_time AS time, workspace_uris AS uris
  FROM conversation_summaries WHERE rowid > ? AND step_count > 0 AND coalesce(parent_conversation_id, '') = ''
  ORDER BY rowid LIMIT ${pageSize}`;

/** What agy's summaries database lists. Empty when this runtime cannot read it, or it has other columns. */
export async function readSummaries(agyDir: string, app: string, nameOf: Naming): Promise<ConversationSummary[]> {
  const path = locate(agyDir, 'conversation_summaries.db', 'isFile', app);
  if (!path) return [];
  const specifier = 'node:sqlite';
  const sqlite: Sqlite | undefined = await import(specifier).catch(() => undefined);
  if (!sqlite) return [];
  // Even a read-only connection creates the write-ahead files. Without them no agy has it open, so they are not needed.
  const names = existsSync(`${path}-wal`) ? [path] : [`${pathToFileURL(path)}?immutable=1`, path];
  for (const name of names) {
    const summaries = await select(sqlite, name, nameOf).catch(() => undefined);
    if (summaries) return summaries;
  }
  return [];
}

async function select({ DatabaseSync }: Sqlite, path: string, nameOf: Naming): Promise<ConversationSummary[]> {
  const database = new DatabaseSync(path, { readOnly: true });
  try {
    const statement = database.prepare(query);
    const summaries: ConversationSummary[] = [];
    for (let rows = statement.all(0); rows.length > 0; rows = statement.all(rows.at(-1)?.place)) {
      summaries.push(...parseSummaries(rows, nameOf));
      await nextTurn();
    }
    return summaries;
  } finally {
    database.close();
  }
}

export function parseSummaries(rows: SummaryRow[], nameOf: Naming = (prompt) => prompt): ConversationSummary[] {
  // Thousands of conversations share a few folders.
  const directories = new Map<unknown, string | undefined>();
  return rows.flatMap(({ id, title, preview, time, uris }) => {
    if (typeof id !== 'string' || !isConversationId(id)) return [];
    const opening = nameOf(asText(preview));
    const name = asText(title) ? nameOf(asText(title)) : opening;
    if (opening === undefined || name === undefined) return [];
    if (!directories.has(uris)) directories.set(uris, firstDirectory(uris));
    // As in `2026-11-20 02:15:00.5+00:00`, with the year 1 for "never".
    const updatedAt = Math.max(Date.parse(asText(time).replace(' ', 'T')) || 0, 0);
    return { id, title: oneLine(name) || id, directory: directories.get(uris), updatedAt };
  });
}

/** The column holds a JSON list of URIs, which can also name other machines. */
function firstDirectory(uris: unknown): string | undefined {
  const list: unknown = orUndefined(() => JSON.parse(asText(uris)));
  const paths = Array.isArray(list) ? list.map((uri) => orUndefined(() => fileURLToPath(uri))) : [];
  return paths.find((path) => path && path === plainText(path) && !/[\t\n]/.test(path));
}

const asText = (value: unknown): string => (typeof value === 'string' ? value : '');
