import * as z from 'zod/mini';
import { orUndefined } from '../errors/or-undefined.ts';
import { plainText } from '../text/plain-text.ts';

/** A prompt or an answer. */
export interface TranscriptEntry {
  step: number;
  role: 'user' | 'assistant';
  text: string;
  /** In epoch milliseconds. */
  at?: number;
}

interface Row {
  step: number;
  /** Also when it has no text to show. */
  isPrompt?: boolean;
  /** Missing for every other kind of step. */
  entry?: TranscriptEntry;
}

const roles = new Map<string, TranscriptEntry['role']>([
  ['USER_INPUT', 'user'],
  ['PLANNER_RESPONSE', 'assistant'],
]);

const rowStart = Buffer.from('{"step_index":');

const row = z.object({
  step_index: z.number(),
  type: z.string(),
  content: z.nullish(z.string()),
  created_at: z.nullish(z.string()),
});

/** One line of a transcript. Undefined when it is torn or no step. */
export function parseRow(line: Buffer): Row | undefined {
  const skipped = skipUnparsed(line);
  if (skipped) return skipped;
  const { data } = row.safeParse(parseLine(line));
  if (!data) return undefined;
  const step = data.step_index;
  const role = roles.get(data.type);
  if (!role || !data.content) return { step };
  const text = plainText(role === 'user' ? userRequest(data.content) : data.content).trim();
  const entry = text ? { step, role, text, at: Date.parse(data.created_at ?? '') || undefined } : undefined;
  return { step, entry, isPrompt: role === 'user' };
}

/** A row that was cut short has no line end, so the next one follows on the same line. */
export function parseLine(line: Buffer): unknown {
  const from = (start: number): unknown => orUndefined(() => JSON.parse(line.toString('utf8', start)));
  return from(0) ?? from(Math.max(0, line.lastIndexOf(rowStart)));
}

/** Tool calls and their output are most of a transcript, and agy's field order tells them apart without parsing. */
export function peek(line: Buffer): { step: number; type: string } | undefined {
  const [, step, type] =
    /^\{"step_index":(\d+),"source":"\w*","type":"(\w+)"/.exec(line.toString('latin1', 0, 120)) ?? [];
  const isWhole = line.at(-1) === '}'.charCodeAt(0) && !line.includes(rowStart, 1);
  return type && isWhole ? { step: Number(step), type } : undefined;
}

function skipUnparsed(line: Buffer): Row | undefined {
  const head = peek(line);
  return !head || (roles.has(head.type) && line.includes('"content"')) ? undefined : { step: head.step };
}

/** agy wraps what the user wrote, and adds notes of its own after it. */
export function userRequest(content: string): string {
  const opening = '<USER_REQUEST>';
  if (!content.startsWith(opening)) return content;
  const end = content.lastIndexOf('</USER_REQUEST>');
  return content.slice(opening.length, end < 0 ? undefined : end);
}
