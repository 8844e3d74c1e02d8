import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import type { EngineConfig } from '../config/config.ts';
import { AgyError } from '../errors/agy-error.ts';
import { orUndefined } from '../errors/or-undefined.ts';
import { realPath } from '../state/paths.ts';
import { isWindows } from '../state/windows.ts';
import { type Account, defaultAccount } from './account.ts';
import { shareEntries } from './share-entries.ts';

/** Gives a named account its own agy folder. */
export function prepareAgyDir(account: Account): void {
  if (account.name === defaultAccount) return;
  const data = join(account.agyDir, 'antigravity-cli');
  mkdirSync(data, { recursive: true, mode: 0o700 });
  // Windows' entries are not those of the agy in WSL, and a junction cannot lead to these.
  if (!account.guest) shareEntries(account.agyDir);
  if (account.auth === 'business') nameLicence(join(data, 'settings.json'), account);
  if (account.auth !== 'api-key') return;
  // Outside ACP only this setting makes agy prefer the key to a sign-in from the keyring.
  orUndefined(() =>
    writeFileSync(join(data, 'settings.json'), '{"modelProvider":"gemini"}', { flag: 'wx', mode: 0o600 }),
  );
}

/** The folder with this account's skills and MCP servers: the user's own, unless agy made another before there was one. */
export function agyConfigFolder({ agyDir, guest }: Account): string {
  if (guest) return join(agyDir, 'config');
  const [own, shared] = [join(agyDir, 'config'), join(homedir(), '.gemini', 'config')];
  return existsSync(own) && realPath(own) !== realPath(shared) ? own : shared;
}

/** agy keeps settings of its own in this file too. Going on without the change could bill another project. */
function nameLicence(file: string, { project, location }: Account): void {
  const settings: { gcp?: object } = orUndefined(() => JSON.parse(readFileSync(file, 'utf8'))) ?? {};
  const gcp = { ...settings.gcp, project, location };
  if (!isDeepStrictEqual(gcp, settings.gcp)) writeFileSync(file, JSON.stringify({ ...settings, gcp }), { mode: 0o600 });
}

/** agy accepts the hyphenated spelling only after `acp`, and this one everywhere. */
export const accountFlags = (account: Account): string[] =>
  account.name === defaultAccount ? [] : [`--gemini_dir=${account.agyDir}`];

/** Our own environment and the option `env`, without the host's secrets or any other account's key. */
export function accountEnvironment(account: Account | undefined, config: EngineConfig): NodeJS.ProcessEnv {
  const withheld = withheldVariables(account, config);
  const replaced = Object.keys(config.env);
  const inherited = Object.entries(process.env).filter(
    ([name]) => !/^OPENCODE_/i.test(name) && !isAmong(replaced, name),
  );
  const passed = [...inherited, ...Object.entries(config.env)].filter(([name]) => !isAmong(withheld, name));
  return {
    ...Object.fromEntries(passed),
    ...(account?.auth === 'api-key' && { GEMINI_API_KEY: requireKey(account) }),
    ...(account?.baseUrl && { GOOGLE_GEMINI_BASE_URL: account.baseUrl }),
    AGY_CLI_DISABLE_AUTO_UPDATE: 'true',
  };
}

/** The names of all that `accountEnvironment` can set. */
export const ownVariables = ({ env }: EngineConfig): string[] => [
  ...Object.keys(env),
  ...['GEMINI_API_KEY', 'GOOGLE_GEMINI_BASE_URL', 'AGY_CLI_DISABLE_AUTO_UPDATE'],
];

/** On Windows `Path` and `PATH` are one variable. */
const isAmong = (names: string[], name: string): boolean =>
  names.some((other) => other === name || (isWindows && other.toUpperCase() === name.toUpperCase()));

/** The variables that this account's agy must not inherit, because they can hold another account's key or endpoint. */
export function withheldVariables(account: Account | undefined, config: EngineConfig): string[] {
  const keys = Object.values(config.accounts).flatMap(({ apiKeyEnv }) => apiKeyEnv ?? []);
  return account?.name === defaultAccount ? keys : [...keys, 'GEMINI_API_KEY', 'GOOGLE_GEMINI_BASE_URL'];
}

function requireKey({ name, apiKey, apiKeyEnv }: Account): string {
  if (apiKey) return apiKey;
  const fix = apiKeyEnv
    ? `Set ${apiKeyEnv} in the environment that this program starts from, and start it again.`
    : `Connect one in your client, or name a variable in "accounts.${name}.apiKeyEnv".`;
  throw new AgyError({ kind: 'signed-out', what: `The agy account "${name}" has no API key`, fix });
}
