import { readFileSync } from 'node:fs';
import { orUndefined } from '../errors/or-undefined.ts';
import { locateTranscripts } from './agy-folder.ts';
import { parseLine, peek } from './parse-row.ts';

/** Where a conversation is stored. */
export interface Stored {
  agyDir: string;
  id: string;
  app?: string;
}

/** A row of a transcript. Fields are checked where they are used, since a schema would double the time. */
export type StepRow = { step_index: number; type: string } & Record<string, unknown>;

export interface Tokens {
  /** Without cache reads. */
  input: number;
  cacheRead: number;
  /** With thinking. */
  output: number;
}

/** The type of a subagent's first row, which holds its task. */
export const subagentStart = 'SYSTEM_MESSAGE';

export const readFiles = function* ({ agyDir, id, app }: Stored): Generator<Buffer> {
  for (const path of locateTranscripts(agyDir, id, app)) yield orUndefined(() => readFileSync(path)) ?? Buffer.alloc(0);
};

/** The rows of a conversation in order, each as it was last written. With `types`, only those. */
export function readSteps(stored: Stored, types?: string[]): StepRow[] {
  for (const file of readFiles(stored)) {
    const rows = new Map<number, StepRow>();
    for (let start = 0, end = 0; start < file.length; start = end + 1) {
      end = file.indexOf(10, start);
      if (end < 0) end = file.length;
      const line = file.subarray(start, end);
      const type = types && peek(line)?.type;
      const row = type && !types.includes(type) ? undefined : parseLine(line);
      if (isRow(row) && types?.includes(row.type) !== false) rows.set(row.step_index, row);
    }
    if (rows.size > 0) return [...rows.values()].sort((a, b) => a.step_index - b.step_index);
  }
  return [];
}

const isRow = (value: unknown): value is StepRow =>
  typeof Object(value).step_index === 'number' && typeof Object(value).type === 'string';

export const textOf = (value: unknown): string => (typeof value === 'string' ? value : '');

export const timeOf = (row: StepRow): number | undefined => Date.parse(textOf(row.created_at)) || undefined;

/** Undefined for a row that is no model call, and in transcripts of an agy that wrote no counts. */
export function tokensOf(row: StepRow): Tokens | undefined {
  const count = (value: unknown): number => (Number.isSafeInteger(value) ? Math.max(0, Number(value)) : 0);
  const [input, cacheRead, output] = [count(row.input_tokens), count(row.cache_read_tokens), count(row.output_tokens)];
  return input + cacheRead + output > 0 ? { input, cacheRead, output } : undefined;
}

/** The display name of the model that a prompt changes to. agy notes it in words, after what the user wrote. */
export function modelOf(row: StepRow): string | undefined {
  if (row.type !== 'USER_INPUT') return undefined;
  const content = textOf(row.content);
  const notes = content.slice(Math.max(0, content.lastIndexOf('</USER_REQUEST>')));
  return /`Model Selection` from .{1,80}? to ([\w .()-]{1,80}?)\.(?:\s|$)/.exec(notes)?.[1];
}
