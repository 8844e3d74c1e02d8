import type { AccountOptions } from '@opencode-agy/engine';
import { badInput } from '../errors/errors.ts';
import { choose, enter } from '../terminal/ask.ts';

export type AccountFlags = Partial<Pick<AccountOptions, 'auth' | 'apiKeyEnv' | 'baseUrl' | 'project' | 'location'>>;

export const askAuth = (): Promise<AccountOptions['auth']> =>
  choose('How should agy sign in?', [
    { value: 'api-key', label: 'Gemini API key' },
    { value: 'business', label: 'Gemini Enterprise licence' },
    { value: 'enterprise', label: "Agent Platform, with Google Cloud's default credentials" },
    { value: 'login', label: "agy's own sign-in (a personal plan risks suspension)" },
  ]);

/** Asks for what the flags leave open. */
export async function completeAccount(flags: AccountFlags, interactive: boolean): Promise<AccountOptions> {
  const { baseUrl } = flags;
  const needsKey = flags.apiKeyEnv !== undefined || baseUrl !== undefined;
  const auth = flags.auth ?? (needsKey ? 'api-key' : interactive ? await askAuth() : undefined);
  if (!auth) throw badInput('Say how agy signs in, with --auth api-key, business, enterprise or login.');
  if (auth !== 'api-key' && needsKey) throw badInput('--api-key-env and --base-url need --auth api-key.');
  if (auth === 'business') return { auth, ...(await completeLicence(flags, interactive)) };
  if (flags.project || flags.location) throw badInput('--project and --location need --auth business.');
  const question = "Name of the variable that holds the key (none: use OpenCode's /connect)";
  const entered = auth === 'api-key' && interactive && flags.apiKeyEnv === undefined;
  const apiKeyEnv = entered ? (await enter(question, 'GEMINI_API_KEY')) || undefined : flags.apiKeyEnv;
  checkVariableName(apiKeyEnv);
  return { auth, ...(apiKeyEnv && { apiKeyEnv }), ...(baseUrl && { baseUrl }) };
}

async function completeLicence(flags: AccountFlags, interactive: boolean): Promise<AccountFlags> {
  const project =
    flags.project ?? (interactive ? await enter('The Google Cloud project that has the licence', '') : '');
  const location = flags.location ?? (interactive ? await enter("The licence's location", 'global') : '');
  if (project && location) return { project, location };
  throw badInput(
    'Name the licence: `opencode-agy accounts add <name> --auth business --project <id> --location <location>`.',
  );
}

/** `--api-key-env "$KEY"` hands us the key, which can be a valid name too and must not reach the config. */
export function checkVariableName(name: string | undefined): void {
  if (name === undefined || Object.hasOwn(process.env, name)) return;
  const isValue = Object.values(process.env).some((value) => value?.trim() === name);
  // A name is words in one case. A key mixes the cases, or has a long run of letters and digits.
  const isWords = /^([A-Z_][A-Z\d_]*|[a-z_][a-z\d_]*)$/.test(name) && !/[^_]{20}|(\d[a-z]+){3}/i.test(name);
  if (isValue || !isWords)
    throw badInput(
      '--api-key-env takes the name of a variable, such as GEMINI_API_KEY with no $ before it, and not the key. If this is a name, set that variable first.',
    );
}
