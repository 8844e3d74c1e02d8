import { mkdirSync, mkdtempSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';

export const newAgyDir = (): string => mkdtempSync(join(tmpdir(), 'gemini-'));

export function writeTranscript(agyDir: string, id: string, text: string, name = 'transcript_full.jsonl'): string {
  const path = join(agyDir, 'antigravity-cli', 'brain', id, '.system_generated', 'logs', name);
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, text);
  return path;
}

export const row = (step: number, type: string, content?: string): string =>
  `${JSON.stringify({ step_index: step, source: 'MODEL', type, status: 'DONE', content })}\n`;

export const prompt = (step: number, text: string): string =>
  row(
    step,
    'USER_INPUT',
    `<USER_REQUEST>\n${text}\n</USER_REQUEST>\n<ADDITIONAL_METADATA>\nnoon\n</ADDITIONAL_METADATA>`,
  );

export const answer = (step: number, text: string): string => row(step, 'PLANNER_RESPONSE', text);
