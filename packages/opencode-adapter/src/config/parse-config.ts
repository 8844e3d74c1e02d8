import { readFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { resolve } from 'node:path';
import { orUndefined } from '@opencode-agy/engine';
import { type ParseError, parse, printParseErrorCode } from 'jsonc-parser';

interface ParsedConfig {
  config: Record<string, unknown>;
  /** Why the host does not use this config, as the rest of a sentence that starts with its name. */
  problem?: string;
}

/** Reads JSON with comments, `{env:NAME}` and `{file:path}`. Relative paths start at `folder`. */
export function parseConfig(text: string, folder: string): ParsedConfig {
  // A variable may hold any JSON. OpenCode 2 takes it as the inside of a string when that does not parse.
  const plain = parseJson(fillFiles(fillVariables(text, String), folder));
  return plain.problem ? parseJson(fillFiles(fillVariables(text, escapeJson), folder)) : plain;
}

export const isObject = (value: unknown): value is Record<string, unknown> =>
  typeof value === 'object' && value !== null && !Array.isArray(value);

const escapeJson = (text: string): string => JSON.stringify(text).slice(1, -1);

const fillVariables = (text: string, encode: (value: string) => string): string =>
  text.replace(/\{env:([^}]+)\}/g, (_, name: string) => encode(process.env[name] ?? ''));

/** A missing file counts as empty, as in OpenCode 2. OpenCode 1 refuses to start, and says so itself. */
const fillFiles = (text: string, folder: string): string =>
  text.replace(/^\s*\/\/.*|\{file:([^}]+)\}/gm, (whole, path: string | undefined) => {
    if (path === undefined) return whole;
    const file = path.startsWith('~/') ? resolve(homedir(), path.slice(2)) : resolve(folder, path);
    return escapeJson(orUndefined(() => readFileSync(file, 'utf8').trim()) ?? '');
  });

export function parseJson(text: string): ParsedConfig {
  const errors: ParseError[] = [];
  const parsed: unknown = parse(text, errors, { allowTrailingComma: true, allowEmptyContent: true }) ?? {};
  const [error] = errors;
  // The parser makes a key "__proto__" the prototype, where a value could hide from a check. The copy drops it.
  if (!error)
    return isObject(parsed) ? { config: structuredClone(parsed) } : { config: {}, problem: 'must hold a JSON object' };
  const line = text.slice(0, error.offset).split('\n').length;
  const what = printParseErrorCode(error.error).replace(/\B[A-Z]/g, ' $&');
  const cause = text.includes('\0') ? 'it is not saved as UTF-8' : `${what.toLowerCase()} on line ${line}`;
  return { config: {}, problem: `is not valid JSON: ${cause}` };
}
