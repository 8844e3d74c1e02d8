import { join } from 'node:path';
import {
  AgyError,
  accountNames,
  defaultAccount,
  defaultConfig,
  type EngineConfig,
  oneLine,
} from '@opencode-agy/engine';
import { closest, distance } from 'fastest-levenshtein';
import type * as z from 'zod/mini';
import { optionsSchema } from './schema.ts';
import type { ModelOptions } from './types.ts';

export interface ChatsOptions extends EngineConfig {
  workdirMode: 'session' | 'scratch';
  scratchRoot: string;
  imageInput: boolean;
}

/** The rest is for the front ends. */
export interface Options extends ChatsOptions {
  directory?: string;
  permissions: 'opencode' | 'deny' | 'allow';
  toolCards: 'changes' | 'all' | 'none';
  tools: 'agy' | 'both' | 'opencode';
  prewarm: boolean;
  models: Record<string, ModelOptions>;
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
export function readOptions(...sources: unknown[]): { options: Options; problem?: AgyError } {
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
    toolCards: 'changes',
    tools: 'agy',
    imageInput: true,
    prewarm: true,
    ...valid,
    fallback: valid.fallback?.replace(/^agy\//, ''),
    accounts: Object.fromEntries(Object.entries(valid.accounts ?? {}).filter(([name]) => isAccountName(name))),
    models: Object.fromEntries(
      Object.entries(valid.models ?? {}).map(([id, model]) => [id.replace(/^agy\//, ''), model]),
    ),
  };
  const problems =
    issues.length > 0 ? issues.flatMap(describe) : checkAccounts(options, Object.keys(valid.accounts ?? {}));
  if (problems.length === 0) return { options };
  const message = `Bad option for the agy provider: ${problems.join(' ')} Correct it in your config, and restart OpenCode.`;
  return { options, problem: new AgyError({ kind: 'bad-input', message }) };
}

/** Lower case only, because the name is also a folder's on file systems that ignore case. */
export const isAccountName = (name: string): boolean =>
  /^[a-z\d][a-z\d_-]{0,39}$/.test(name) && name !== defaultAccount;

function describe(issue: z.core.$ZodIssue): string[] {
  const path = issue.path.map(String);
  if (issue.code === 'unrecognized_keys') {
    const known = issue.message.split(',');
    return issue.keys.map(
      (key) =>
        `"${[...path, key].join('.')}" is not an option.${suggest(key, known) || ` The options are: ${known.join(', ')}.`}`,
    );
  }
  const hint = issue.code === 'invalid_value' ? suggest(String(issue.input), issue.values.map(String)) : '';
  // Whatever text stands in the wrong place among the accounts may be a key.
  const mayBeKey = path[0] === 'accounts' && issue.input !== undefined;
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

function checkAccounts(options: Options, givenNames: string[]): string[] {
  const names = accountNames(options);
  const problems = givenNames
    .filter((name) => !isAccountName(name))
    .map((name) => `"accounts.${name}" must be named with lower-case letters, digits, - and _, and not "default".`);
  for (const [glob, account] of Object.entries(options.routes)) {
    if (!glob) problems.push('A key of "routes" must be a model glob, got "".');
    if (!names.includes(account))
      problems.push(`"routes.${glob}" must be one of the accounts ${names.join(', ')}, got "${account}".`);
  }
  const [fallbackAccount = '', fallbackModel] = options.fallback?.split('/') ?? [];
  if (fallbackModel !== undefined && options.accounts[fallbackAccount]?.auth !== 'api-key') {
    problems.push(
      `"fallback" must be a model, or <account>/<model> with an API-key account, got "${options.fallback}".`,
    );
  }
  const keyless = Object.entries(options.accounts).filter(
    ([, { auth, apiKeyEnv }]) => auth === 'api-key' && !apiKeyEnv,
  );
  if (keyless[1])
    problems.push(
      `"accounts.${keyless[1][0]}.apiKeyEnv" must be set, since only one account can use the key from /connect.`,
    );
  return problems;
}
