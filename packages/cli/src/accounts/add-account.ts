import { rmSync } from 'node:fs';
import { isAccountName } from '@opencode-agy/chat';
import { type AccountOptions, Engine, googlesPosition, resolveAccount, usesKeyring } from '@opencode-agy/engine';
import { ConfigFile } from '../config/config-file.ts';
import { placeFor } from '../config/option-places.ts';
import { openEngine, readUserConfig } from '../config/user-config.ts';
import { keyringWarning } from '../doctor/inspect-account.ts';
import { badInput } from '../errors.ts';
import { choose, enter } from '../terminal/ask.ts';
import { print, report, shortPath, wrap } from '../terminal/output.ts';
import { withSpinner } from '../terminal/spinner.ts';
import { signIn } from './sign-in.ts';

export type AccountFlags = Partial<Pick<AccountOptions, 'auth' | 'apiKeyEnv' | 'baseUrl'>>;

interface Where {
  interactive: boolean;
  project?: boolean;
}

/** Writes a new account to the config. A sign-in comes first, so that a refused one leaves nothing behind. */
export async function addAccount(name: string, flags: AccountFlags, { interactive, project }: Where): Promise<void> {
  if (!isAccountName(name))
    throw badInput(`An account's name must be lower-case letters, digits, - and _, and not "default", got "${name}".`);
  if (Object.hasOwn(openEngine().config.accounts, name))
    throw badInput(`The account "${name}" exists. To change it, edit the config or remove the account first.`);

  const account = await completeAccount(flags, interactive);
  const { sources, options, problem } = readUserConfig({ accounts: { [name]: account } });
  if (problem) throw badInput(problem.message.replace(/^Bad option.*?: (.*) Correct it.*$/, 'Nothing was added: $1'));
  const { source, path } = placeFor(sources, 'accounts', project);
  const file = new ConfigFile(source);
  file.set([...path, name], { ...account });
  if (account.auth === 'login') await signInSeparately(new Engine(options), name, interactive);
  file.save();
  report('ok', `Added the account "${name}" to ${shortPath(file.path)}`);
}

export const askAuth = (): Promise<AccountOptions['auth']> =>
  choose('How should agy sign in?', [
    { value: 'api-key', label: 'Gemini API key' },
    { value: 'enterprise', label: 'Gemini Enterprise' },
    { value: 'login', label: "agy's own sign-in (a personal plan risks suspension)" },
  ]);

async function completeAccount(flags: AccountFlags, interactive: boolean): Promise<AccountOptions> {
  const { baseUrl } = flags;
  const needsKey = flags.apiKeyEnv !== undefined || baseUrl !== undefined;
  const auth = flags.auth ?? (needsKey ? 'api-key' : interactive ? await askAuth() : undefined);
  if (!auth) throw badInput('Say how agy signs in, with --auth api-key, --auth enterprise or --auth login.');
  if (auth !== 'api-key' && needsKey) throw badInput('--api-key-env and --base-url need --auth api-key.');
  const question = "Name of the variable that holds the key (none: use OpenCode's /connect)";
  const apiKeyEnv =
    flags.apiKeyEnv ?? (auth === 'api-key' && interactive ? await enter(question, 'GEMINI_API_KEY') : '');
  return { auth, ...(apiKeyEnv && { apiKeyEnv }), ...(baseUrl && { baseUrl }) };
}

async function signInSeparately(engine: Engine, name: string, interactive: boolean): Promise<void> {
  const account = resolveAccount(engine.config, name);
  const refuseKeyring = async (): Promise<void> => {
    if (!(await withSpinner('Checking where agy keeps its sign-in', () => usesKeyring(engine, account)))) return;
    rmSync(account.agyDir, { recursive: true, force: true });
    throw new Error(`${keyringWarning}. Nothing was added. For a separate account, use --auth api-key.`);
  };
  await refuseKeyring();
  if (!interactive) throw badInput("agy's sign-in needs a terminal. Run this in one, or use --auth api-key.");
  print(wrap(googlesPosition), '');
  await signIn(engine, name);
  // A keyring that was empty has only now shown itself.
  await refuseKeyring();
}
