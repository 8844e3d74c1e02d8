import { accountNames, defaultAccount, googlesPosition, resolveAccount, route } from '@opencode-agy/engine';
import { type AccountFlags, addAccount, askAuth } from '../accounts/add-account.ts';
import { signIn } from '../accounts/sign-in.ts';
import { ConfigFile, existingConfigs } from '../config/config-file.ts';
import { placeFor } from '../config/option-places.ts';
import { bridgeName } from '../config/plugin-entries.ts';
import { openEngine, readUserConfig } from '../config/user-config.ts';
import { inspectAccount } from '../doctor/inspect-account.ts';
import { badInput } from '../errors.ts';
import { describeOpenCode, findOpenCode, needsTuiEntry } from '../setup/find-opencode.ts';
import { hasBridge, register, unregister } from '../setup/register.ts';
import { canAsk, requireConsent } from '../terminal/ask.ts';
import { paint, print, report, shortPath, wrap } from '../terminal/output.ts';
import { withSpinner } from '../terminal/spinner.ts';

interface Flags extends AccountFlags {
  project?: boolean;
  remove?: boolean;
  yes?: boolean;
}

export async function setup(flags: Flags): Promise<void> {
  const { project, yes } = flags;
  if (flags.remove) return unregister(project);
  if (flags.apiKeyEnv && flags.auth && flags.auth !== 'api-key') throw badInput('--api-key-env needs --auth api-key.');

  const host = await withSpinner('Looking for OpenCode', findOpenCode);
  const { status, detail, fix } = describeOpenCode(host);
  if (status === 'fail') throw new Error(`OpenCode ${detail}. ${fix}`);
  report(status, fix ? `OpenCode was ${detail}. ${fix}` : `Found OpenCode ${detail}`);

  if ([...existingConfigs('opencode', project), ...existingConfigs('tui', project)].some(hasBridge))
    await requireConsent(`Replace ${bridgeName}? It uses the provider id "agy" too, so only one can run.`, yes);
  // Before agy is looked for: without agy the plugin still loads, and says what is missing.
  register({ project, withTui: needsTuiEntry(host) });

  const { installation } = openEngine();
  report('ok', `Found agy ${await installation.version()}, ${shortPath((await installation.binary()).path)}`);
  print('', paint('bold', "Google's position"), wrap(googlesPosition), '');

  await fillModelCache(await chooseAccount(flags));
  print('', `Restart OpenCode, and pick a model under ${paint('cyan', 'agy/')} with /models.`);
}

/** The account that plain model ids will run on. */
async function chooseAccount({ auth: given, apiKeyEnv, yes, project }: Flags): Promise<string> {
  const engine = openEngine();
  const { accounts } = engine.config;
  const interactive = canAsk && !yes;
  const isUndecided = interactive && Object.keys(accounts).length === 0;
  const auth = given ?? (apiKeyEnv ? 'api-key' : isUndecided ? await askAuth() : undefined);
  if (!auth) return route(engine.config, 'default').account;
  if (auth === 'login') {
    if (interactive) await signIn(engine, defaultAccount);
    return defaultAccount;
  }
  const isSame = (name: string): boolean =>
    accounts[name]?.auth === auth && (!apiKeyEnv || accounts[name].apiKeyEnv === apiKeyEnv);
  const existing = Object.keys(accounts).find(isSame);
  const name = existing ?? (auth === 'api-key' ? 'key' : auth);
  if (!existing) await addAccount(name, { auth, apiKeyEnv }, { interactive, project });
  if (Object.keys(engine.config.routes).length === 0) routeEverythingTo(name, project);
  return name;
}

/** Somebody who has chosen a key does not expect `agy/<model>` to use their personal sign-in. */
function routeEverythingTo(account: string, project: boolean | undefined): void {
  const { source, path } = placeFor(readUserConfig().sources, 'routes', project);
  const file = new ConfigFile(source);
  file.set([...path, '*'], account);
  file.save();
  report('ok', `Routed every model to "${account}"`);
}

/** Fails only if the chosen account cannot be used. */
async function fillModelCache(chosen: string): Promise<void> {
  const engine = openEngine();
  const { config, catalog } = engine;
  const others = accountNames(config).filter((name) => name !== chosen);
  const listing = Promise.allSettled(others.map((name) => catalog.refresh(resolveAccount(config, name))));
  const [{ status, detail, fix, error }] = await withSpinner('Asking agy for its models', () =>
    Promise.all([inspectAccount(engine, chosen), listing]).finally(() => engine.close()),
  );
  if (error) throw error;
  report(status, `Account "${chosen}": ${detail}${fix ? `. ${fix}` : ''}`);
}
