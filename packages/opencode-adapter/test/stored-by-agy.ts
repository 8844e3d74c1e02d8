import { existsSync, readFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';

/** A conversation as agy has stored it. The simulator's own log lacks a message if agy is killed between the two. */
export function storedByAgy(conversation: unknown): { prompts: string[]; all: string } {
  const logs = join(
    homedir(),
    '.gemini',
    'antigravity-cli',
    'brain',
    String(conversation),
    '.system_generated',
    'logs',
  );
  const path = join(logs, 'transcript_full.jsonl');
  const all = existsSync(path) ? readFileSync(path, 'utf8') : '';
  return { prompts: all.split('\n').filter((line) => line.includes('"type":"USER_INPUT"')), all };
}
