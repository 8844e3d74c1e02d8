import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { geminiDir } from '../runtime/launch.ts';
import { countTokens } from './usage.ts';

export const DEFAULT_PROMPT_TOKENS = 9000;

export interface Agent {
  name: string;
  /** The built-in tools that it may use; all of them when absent. */
  tools?: string[];
  inheritMcp: boolean;
  promptTokens: number;
}

/** Undefined for a file that is missing or broken. Reads flat `key: value` front matter and lists of names. */
export function findAgent(name: string): Agent | undefined {
  const path = [
    join(process.cwd(), '.agents', 'agents', name, 'agent.md'),
    join(geminiDir, 'config', 'agents', `${name}.md`),
    join(geminiDir, 'config', 'agents', name, 'agent.md'),
  ].find(existsSync);
  const [, header, body = ''] = /^---\n(.*?)\n---(?:\n(.*))?$/s.exec(path ? readFileSync(path, 'utf8') : '') ?? [];
  if (header === undefined) return undefined;

  const field = (key: string): string | undefined =>
    new RegExp(`^${key}:(.*(?:\\n\\s*- .*)*)`, 'm').exec(header)?.[1]?.trim();
  if (field('name')?.replace(/^["']|["']$/g, '') !== name || field('mainAgent') !== 'true') return undefined;

  const listed = field('tools');
  const tools = listed === undefined ? undefined : (listed.match(/\w+/g) ?? []);
  const inheritMcp = field('inheritMcp') !== 'false';
  const inherits = inheritMcp || field('inheritCustomizations') !== 'false';
  const base = basePromptTokens(tools?.length === 0, inherits, field('excludeDefaultComponents') === 'true');
  return { name, tools, inheritMcp, promptTokens: base + countTokens(body) };
}

/** Input tokens that peers measured for "Reply OK". */
function basePromptTokens(noTools: boolean, inherits: boolean, noDefaults: boolean): number {
  if (!noTools) return DEFAULT_PROMPT_TOKENS;
  if (inherits) return 3677;
  return noDefaults ? 509 : 3123;
}
