import { join } from 'node:path';
import { AgyError, defaultConfig, type EngineConfig, oneLine } from '@opencode-agy/engine';
import { closest, distance } from 'fastest-levenshtein';
import type * as z from 'zod/mini';
import { checkAccounts, isAccountName } from './check-accounts.ts';
import { optionsSchema } from './schema.ts';
import type { ModelOptions } from './types.ts';

export interface ChatsOptions extends EngineConfig {
  workdirMode: 'session' | 'scratch';
  scratchRoot: string;
  imageInput: boolean;
  models: Record<string, ModelOptions>;
}

/** The rest is for the front ends. */
export interface Options extends ChatsOptions {
  directory?: string;
  permissions: 'opencode' | 'deny' | 'allow';
  toolCards: 'changes' | 'all' | 'none';
  tools: 'agy' | 'both' | 'opencode';
  prewarm: boolean;
}

/** What OpenCode adds to a provider's options, or reads from them for itself. */
const hostKeys = new Set([
  ...['name', 'headers', 'fetch', 'body', 'apiKey', 'baseURL', 'enterpriseUrl', 'includeUsage', 'setCacheKey'],
  ...['timeout', 'chunkTimeout', 'headerTimeout', 'agyModelId'],
]);

/**
 * Later sources win, key by key. A bad key is left at its default and reported in `problem`, so that the provider
 * still registers and can explain itself when it is used.
 */
export function readOptions(...sources: unknown[]): { options: Options; problems: string[]; problem?: AgyError } {
  const given = Object.entries(Object.assign({}, ...sources)).filter(
    ([key, value]) => !hostKeys.has(key) && value !== undefined,
  );
  const issues = optionsSchema.safeParse(Object.fromEntries(given), { reportInput: true }).error?.issues ?? [];
  const bad = new Set(
    issues.flatMap((issue) => issue.path[0] ?? (issue.code === 'unrecognized_keys' ? issue.keys : [])),
  );
  const valid = optionsSchema.parse(Object.fromEntries(given.filter(([key]) => !bad.has(key))));
  const config = defaultConfig();
  const options: Options = {
    ...config,
    workdirMode: 'session',
    scratchRoot: join(valid.stateDir ?? config.stateDir, 'scratch'),
    permissions: 'opencode',
    toolCards: 'all',
    tools: 'agy',
    imageInput: true,
    prewarm: true,
    ...valid,
    fallback: [valid.fallback ?? []].flat().map((id) => id.replace(/^agy\//, '')),
    accounts: Object.fromEntries(Object.entries(valid.accounts ?? {}).filter(([name]) => isAccountName(name))),
    models: Object.fromEntries(
      Object.entries(valid.models ?? {}).map(([id, model]) => [id.replace(/^agy\//, ''), model]),
    ),
  };
  const problems =
    issues.length > 0 ? issues.flatMap(describe) : checkAccounts(options, Object.keys(valid.accounts ?? {}));
  return {
    options,
    problems,
    problem: badOptions(problems, 'Correct it in your config, and start the program again.'),
  };
}

/** Undefined if there are no problems. */
export function badOptions(problems: string[], ...advice: string[]): AgyError | undefined {
  const message = ['Bad option for the agy provider:', ...problems, ...advice].join(' ');
  return problems.length > 0 ? new AgyError({ kind: 'bad-input', message }) : undefined;
}

/** The option `tools`, as it holds on one account. */
export const toolsOn = (options: Options, account: string): Options['tools'] =>
  options.accounts[account]?.tools ?? options.tools;

export function describe(issue: z.core.$ZodIssue): string[] {
  // A bad name of a variable may be a whole `NAME=value`.
  const path = (issue.code === 'invalid_key' ? issue.path.slice(0, -1) : issue.path).map(String);
  if (issue.code === 'unrecognized_keys') {
    const known = issue.message.split(',');
    return issue.keys.map(
      (key) =>
        `"${[...path, key].join('.')}" is not an option.${suggest(key, known) || ` The options are: ${known.join(', ')}.`}`,
    );
  }
  const hint = issue.code === 'invalid_value' ? suggest(String(issue.input), issue.values.map(String)) : '';
  // Whatever text stands in the wrong place among the accounts or the variables may be a key.
  const mayBeKey = (path[0] === 'accounts' || path[0] === 'env') && issue.input !== undefined;
  const received = mayBeKey ? 'something else' : oneLine(JSON.stringify(issue.input) ?? 'nothing', 80);
  return [`"${path.join('.')}" must be ${issue.message}, got ${received}.${hint}`];
}

function suggest(typed: string, known: string[]): string {
  const lower = known.map((name) => name.toLowerCase());
  const wanted = typed.toLowerCase().slice(0, 100);
  const nearest = lower.find((name) => wanted.length > 2 && name.startsWith(wanted)) ?? closest(wanted, lower);
  const near = nearest.startsWith(wanted) || distance(wanted, nearest) <= Math.max(2, nearest.length / 4);
  return near ? ` Did you mean "${known[lower.indexOf(nearest)]}"?` : '';
}
