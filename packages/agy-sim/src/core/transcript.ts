import { appendFileSync, existsSync, mkdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { dataDir } from '../runtime/launch.ts';
import type { Json } from '../script/steps.ts';

const SHORT_FIELD_CHARS = 4096;

export interface Row {
  source: 'USER_EXPLICIT' | 'MODEL' | 'SYSTEM';
  type: 'USER_INPUT' | 'PLANNER_RESPONSE' | 'GENERIC' | 'SYSTEM_MESSAGE' | 'ERROR_MESSAGE' | 'CHECKPOINT';
  error?: string;
  input_tokens?: number;
  cache_read_tokens?: number;
  output_tokens?: number;
  content?: string;
  thinking?: string;
  tool_calls?: { name: string; args: Json }[];
}

export function appendRow(id: string, index: number, { source, type, error, ...rest }: Row): void {
  const full = { step_index: index, source, type, status: 'DONE', error, created_at: timestamp(), ...rest };
  mkdirSync(dirname(transcriptPath(id)), { recursive: true });
  appendFileSync(transcriptPath(id, 'transcript_full'), `${JSON.stringify(full)}\n`);
  appendFileSync(transcriptPath(id), `${JSON.stringify(shorten(full))}\n`);
}

export function readMessages(id: string): { role: 'user' | 'agent'; text: string }[] {
  const path = transcriptPath(id, 'transcript_full');
  const messages: ReturnType<typeof readMessages> = [];
  for (const line of existsSync(path) ? readFileSync(path, 'utf8').split('\n') : []) {
    const { type, content } = parseRow(line);
    if (!content) continue;
    if (type === 'PLANNER_RESPONSE') messages.push({ role: 'agent', text: content });
    const request = type === 'USER_INPUT' && /^<USER_REQUEST>\n(.*)\n<\/USER_REQUEST>/s.exec(content);
    if (request) messages.push({ role: 'user', text: request[1] ?? '' });
  }
  return messages;
}

export function userContent(text: string, previousModel: string | undefined, model: string): string {
  const parts = [
    `<USER_REQUEST>\n${text}\n</USER_REQUEST>`,
    `<ADDITIONAL_METADATA>\nThe current local time is: ${localTime()}.\n</ADDITIONAL_METADATA>`,
  ];
  if (model !== previousModel) {
    const change = `The user changed setting \`Model Selection\` from ${previousModel ?? 'None'} to ${model}.`;
    parts.push(`<USER_SETTINGS_CHANGE>\n${change}\n</USER_SETTINGS_CHANGE>`);
  }
  return parts.join('\n');
}

/** How agy tells a model what a job or another agent has to say. */
export function systemContent(sender: string, text: string): string {
  const message = `[Message] timestamp=${timestamp()} sender=${sender} priority=MESSAGE_PRIORITY_HIGH content=${text}`;
  return `The following is a <SYSTEM_MESSAGE> not actually sent by the user.\n\n<SYSTEM_MESSAGE>\n${message}\n</SYSTEM_MESSAGE>`;
}

export function artifactsDir(id: string): string {
  return join(dataDir, 'brain', id);
}

export function transcriptPath(id: string, name = 'transcript'): string {
  return join(artifactsDir(id), '.system_generated', 'logs', `${name}.jsonl`);
}

export function timestamp(date = new Date()): string {
  return date.toISOString().replace(/\.\d+/, '');
}

export function localTime(): string {
  return timestamp().replace('Z', '+00:00');
}

/** The short file cuts long text, and holds each argument as JSON. */
function shorten(row: Row): Row & { truncated_fields?: string[] } {
  const long = (['content', 'thinking'] as const).filter((field) => (row[field]?.length ?? 0) > SHORT_FIELD_CHARS);
  return {
    ...row,
    ...Object.fromEntries(long.map((field) => [field, row[field]?.slice(0, SHORT_FIELD_CHARS)])),
    tool_calls: row.tool_calls?.map(({ name, args }) => ({
      name,
      args: Object.fromEntries(Object.entries(args).map(([key, value]) => [key, JSON.stringify(value)])),
    })),
    truncated_fields: long.length ? long : undefined,
  };
}

/** A killed process, or a test, may have left a damaged line. */
function parseRow(line: string): Partial<Row> {
  try {
    return JSON.parse(line) ?? {};
  } catch {
    return {};
  }
}
