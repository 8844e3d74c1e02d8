import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';

/** The recordings belong to third parties and stay out of the repository. */
export const root = process.env.AGY_SHARED;

/** The recordings keep only the first of agy's commands. */
export const RECORDED_COMMANDS = 6;

/** Keys whose values are protocol vocabulary or counters, and so must be equal rather than alike. */
const EXACT =
  /^(jsonrpc|method|sessionUpdate|status|kind|name|type|stopReason|options|size|exit_code|mode|message|event|state|step_type|step_index|tool_name|num_turns|permission_mode|model|error|finished_reason|denied_actions|source|window|requestedSchema|error_code|code_kind|retryable|short_error|reason|hookEventName)$/;

/** A folder of recordings that knows which files a suite has not read. */
export function recordings(name: 'acp-captures' | 'headless-captures') {
  const dir = join(root ?? '', 'agy', name);
  const used = new Set(['SOURCES.md']);

  function path(prefix: string): string {
    const file = readdirSync(dir).find((candidate) => candidate.startsWith(prefix));
    if (!file) throw new Error(`No recording starts with ${prefix}`);
    used.add(file);
    return join(dir, file);
  }
  const text = (prefix: string): string => readFileSync(path(prefix), 'utf8');
  return {
    path,
    text,
    lines: <Line>(prefix: string): Line[] => parseLines(text(prefix)),
    unused: (): string[] => readdirSync(dir).filter((file) => !used.has(file)),
  };
}

export function parseLines<Line>(text: string): Line[] {
  return text
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));
}

/** A message with its keys in order and its incidental values replaced by their types. */
export function shape(message: unknown, key = ''): unknown {
  if (EXACT.test(key)) return JSON.stringify(message);
  if (key === 'tools') return 'list of names';
  if (key === 'availableCommands') return shape((message as unknown[]).slice(0, RECORDED_COMMANDS));
  if (Array.isArray(message)) return message.map((item) => shape(item));
  if (message === null || typeof message !== 'object') return typeof message;
  return Object.entries(message).map(([name, value]) => ({ [name]: shape(value, name) }));
}
