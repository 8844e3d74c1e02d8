import { readdir, readFile, stat } from 'node:fs/promises';
import { join } from 'node:path';
import * as z from 'zod/mini';
import { orUndefined } from '../errors/or-undefined.ts';
import { lenient, text } from '../text/lenient.ts';
import { plainText } from '../text/plain-text.ts';
import { isConversationId, locate, locateTranscripts } from './agy-folder.ts';
import { linesFromEnd } from './read-transcript.ts';

export interface SubagentLink {
  id: string;
  role?: string;
}

export interface EndedCall {
  /** That of its result's row. */
  index: number;
  name: string;
  input: Record<string, unknown>;
  output: string;
  hasFailed: boolean;
  /** In epoch milliseconds, to the second. */
  at: number;
}

export interface SubagentProgress {
  /** Its latest tool call. */
  call?: { index: number; name: string; input: Record<string, unknown> };
  /** Its latest calls that have a result, oldest first. */
  ended: EndedCall[];
  /** What it has told its parent. Set once its model has stopped. */
  result?: string;
  /** When it last wrote, in epoch milliseconds. */
  at: number;
}

const linkSchema = z.object({ subagentDescriptor: lenient(z.object({ role: text })) });
const rowSchema = z.object({
  step_index: z.number(),
  type: z.string(),
  source: text,
  status: text,
  content: text,
  error: text,
  created_at: text,
  tool_calls: lenient(z.array(z.object({ name: z.string(), args: lenient(z.record(z.string(), z.unknown())) }))),
});

const linksIn = (parentId: string): string => join('brain', parentId, '.system_generated', 'subagents');

/** It has a file `<id>.json` for each subagent of the conversation. */
export const linksFolder = (agyDir: string, parentId: string): string | undefined =>
  isConversationId(parentId) ? locate(agyDir, linksIn(parentId), 'isDirectory') : undefined;

/** The subagents that a conversation has started since a time, oldest first. */
export async function readSubagentLinks(agyDir: string, parentId: string, since: number): Promise<SubagentLink[]> {
  const folder = linksFolder(agyDir, parentId);
  const links: (SubagentLink & { at: number })[] = [];
  for (const name of folder ? await readdir(folder).catch(() => []) : []) {
    const path = name.endsWith('.json') && locate(agyDir, join(linksIn(parentId), name));
    const at = path && (await changedAt(path));
    if (!at || at < since) continue;
    const json = await readFile(path, 'utf8').catch(() => '');
    const link = linkSchema.safeParse(orUndefined(() => JSON.parse(json))).data;
    if (link) links.push({ id: name.slice(0, -'.json'.length), role: link.subagentDescriptor?.role, at });
  }
  return links.sort((a, b) => a.at - b.at);
}

/** A link says that its subagent is alive even after the end, so only the transcript tells how far it is. */
export async function readSubagentProgress(agyDir: string, id: string): Promise<SubagentProgress | undefined> {
  const [path] = locateTranscripts(agyDir, id);
  if (!path) return undefined;
  const rows = (await lastLines(path).catch(() => []))
    .flatMap((line) => rowSchema.safeParse(orUndefined(() => JSON.parse(line.toString()))).data ?? [])
    .sort((a, b) => b.step_index - a.step_index);
  const calls = rows.flatMap(({ step_index: index, tool_calls: made = [] }) =>
    made.map(({ name, args }) => ({ index, name, input: decoded(args) })),
  );
  const [last] = rows;
  const hasStopped = last?.type === 'PLANNER_RESPONSE' && last.status === 'DONE' && !last.tool_calls?.length;
  const [call] = calls;
  const message = calls.find(({ name }) => name === 'send_message')?.input.Message;
  const result = hasStopped ? plainText(typeof message === 'string' ? message : (last.content ?? '')) : undefined;
  return { call, ended: endedCalls(rows), result: result?.trim(), at: (await changedAt(path)) ?? 0 };
}

/** The results of a row's calls are the rows that follow it. `rows` are newest first, and a row may be written twice. */
function endedCalls(rows: z.infer<typeof rowSchema>[]): EndedCall[] {
  const byIndex = new Map(rows.toReversed().map((row) => [row.step_index, row]));
  return [...byIndex.values()].flatMap(({ step_index, tool_calls: made = [] }) =>
    made.flatMap(({ name, args }, place) => {
      const index = step_index + 1 + place;
      const row = byIndex.get(index);
      if (row?.source !== 'MODEL' || row.type === 'PLANNER_RESPONSE' || !/DONE|ERROR|CANCEL/.test(row.status ?? ''))
        return [];
      const hasFailed = row.status !== 'DONE' || Boolean(row.error);
      const at = Date.parse(row.created_at ?? '');
      return { index, name, input: decoded(args), output: row.content ?? row.error ?? '', hasFailed, at };
    }),
  );
}

async function lastLines(path: string): Promise<Buffer[]> {
  const lines: Buffer[] = [];
  for await (const block of linesFromEnd(path)) {
    lines.push(...block.filter((line) => line.length > 0).slice(0, 100));
    if (lines.length > 0) break;
  }
  return lines;
}

const changedAt = (path: string): Promise<number | undefined> =>
  stat(path).then(
    (info) => info.mtimeMs,
    () => undefined,
  );

/** A transcript may hold each argument as JSON text. */
export function decoded(args: Record<string, unknown> = {}): Record<string, unknown> {
  const decode = (value: unknown): unknown =>
    (typeof value === 'string' && value.startsWith('"') && orUndefined(() => JSON.parse(value))) || value;
  return Object.fromEntries(Object.entries(args).map(([key, value]) => [key, decode(value)]));
}
