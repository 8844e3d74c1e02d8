import { homedir } from 'node:os';
import { join } from 'node:path';
import type { AccountOptions } from '../config/account-options.ts';
import type { EngineConfig } from '../config/config.ts';
import { AgyError } from '../errors/agy-error.ts';
import { keepSecret } from '../text/secrets.ts';
import { type Guest, guestOf } from '../wsl/guest.ts';

export interface Account extends AccountOptions {
  name: string;
  automation: boolean;
  /** agy's `.gemini` folder for this account. */
  agyDir: string;
  apiKey?: string;
  /** Where its agy runs, if that is WSL. */
  guest?: Guest;
}

/** The name of agy's own sign-in, which needs no config. */
export const defaultAccount = 'default';

/** Masking every value of `env` would take words such as "production" out of the answers. */
const secretName = /(KEY|TOKEN|SECRET|PASSWORD)$/i;

/** The folder of agy's own sign-in, and of what the user has set up in agy. */
export const usualAgyDir = (guest?: Guest): string => guest?.agyDir ?? join(homedir(), '.gemini');

export const accountNames = (config: EngineConfig): string[] => [defaultAccount, ...Object.keys(config.accounts)];

/** `connectedKey` is the key that the client has stored. It serves the API-key account that names no variable. */
export function resolveAccount(config: EngineConfig, name: string, connectedKey?: string): Account {
  const account = readAccount(config, name, connectedKey);
  const key = connectedKey?.trim();
  // Somebody who has given a key does not expect their personal sign-in to be used.
  if (key && account.auth === 'login' && !allAccounts(config, key).some(({ apiKey }) => apiKey === key)) {
    throw new AgyError({
      kind: 'bad-input',
      what: 'An API key is connected for agy, but no account uses it, so nothing was sent',
      fix: 'Run `opencode-agy accounts add key --auth api-key` and pick a model under key/, or disconnect the key.',
    });
  }
  return account;
}

/** For listing models, which sends no prompt. */
export const allAccounts = (config: EngineConfig, connectedKey?: string): Account[] =>
  accountNames(config).map((name) => readAccount(config, name, connectedKey));

export const agyDirOf = (config: EngineConfig, name: string): string =>
  name === defaultAccount ? usualAgyDir(guestOf(config)) : join(config.stateDir, 'accounts', name, 'gemini');

function readAccount(config: EngineConfig, name: string, connectedKey?: string): Account {
  // All of them, since any account's agy can come across a key in a file or in our own environment.
  for (const { apiKeyEnv } of [{ apiKeyEnv: 'GEMINI_API_KEY' }, ...Object.values(config.accounts)])
    keepSecret(apiKeyEnv && process.env[apiKeyEnv]?.trim());
  keepSecret(connectedKey?.trim());
  for (const [variable, value] of Object.entries(config.env)) if (secretName.test(variable)) keepSecret(value);
  const guest = guestOf(config);
  if (name === defaultAccount) {
    return {
      ...{ name, auth: 'login', automation: config.automation, guest },
      // Asking WSL takes a process, which most callers do not need.
      get agyDir() {
        return agyDirOf(config, name);
      },
    };
  }
  const options = Object.hasOwn(config.accounts, name) ? config.accounts[name] : undefined;
  if (!options) {
    throw new AgyError({
      kind: 'bad-input',
      what: `There is no agy account "${name}"`,
      fix: `The accounts are: ${accountNames(config).join(', ')}. Add it with \`opencode-agy accounts add ${name}\`, or pick another model.`,
    });
  }
  const key = options.apiKeyEnv ? process.env[options.apiKeyEnv] : connectedKey;
  return {
    ...options,
    name,
    guest,
    automation: options.automation ?? options.auth !== 'login',
    agyDir: agyDirOf(config, name),
    apiKey: options.auth === 'api-key' ? key?.trim() : undefined,
  };
}

/** `what` is something that Google counts as automation, as the subject of a sentence. */
export function requireAutomation(account: Account, what: string): void {
  if (account.automation) return;
  const setting =
    account.name === defaultAccount ? '"automation": true' : `"accounts.${account.name}.automation": true`;
  throw new AgyError({
    kind: 'forbidden',
    what: `${what} counts as automation, which Google does not allow on a personal plan and has suspended accounts for`,
    fix: `Use an API-key or Enterprise account (\`opencode-agy accounts add\`), or accept that risk with the option ${setting}.`,
  });
}
