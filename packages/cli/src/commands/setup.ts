import { accountNames, defaultAccount, Engine, googlesPosition, resolveAccount, route } from '@opencode-agy/engine';
import { type ConfigName, readsProjects } from '@opencode-agy/opencode-adapter';
import { type AccountFlags, askAuth, checkVariableName } from '../accounts/account-flags.ts';
import { addAccount } from '../accounts/add-account.ts';
import { inspectAccount } from '../accounts/inspect-account.ts';
import { signIn } from '../accounts/sign-in.ts';
import { ConfigFile } from '../config/config-file.ts';
import { type OptionPlace, placeOf, providerPlace } from '../config/option-places.ts';
import { bridgeName, hasBridge } from '../config/plugin-entries.ts';
import { register, unregister } from '../config/register.ts';
import { mainSource, type SetupTarget, sourcesIn } from '../config/setup-target.ts';
import { UserConfig, versionToRead } from '../config/user-config.ts';
import { checkModelList } from '../doctor/check-model-list.ts';
import { badInput } from '../errors/errors.ts';
import { describeOpenCode, findOpenCode, howToRestart, needsTuiEntry, versionOf } from '../opencode/find-opencode.ts';
import { canAsk, requireConsent } from '../terminal/ask.ts';
import { sentencesOf } from '../terminal/findings.ts';
import { paint, print, printStep, withTilde, wrap } from '../terminal/output.ts';
import { withSpinner } from '../terminal/spinner.ts';

interface SetupFlags extends Pick<AccountFlags, 'auth' | 'apiKeyEnv'> {
  project?: boolean;
  remove?: boolean;
  yes?: boolean;
}

export async function setup(flags: SetupFlags): Promise<void> {
  const { project = false, yes } = flags;
  if (flags.remove) return unregister(project, UserConfig.withoutProject(await versionToRead()).options.stateDir);
  if (flags.apiKeyEnv && flags.auth && flags.auth !== 'api-key') throw badInput('--api-key-env needs --auth api-key.');
  checkVariableName(flags.apiKeyEnv);

  const openCode = await withSpinner('Looking for OpenCode', findOpenCode);
  const found = describeOpenCode(openCode);
  if (found.status === 'fail') throw new Error(`OpenCode ${sentencesOf(found)}`);
  printStep(found.status, `${openCode ? 'Found OpenCode' : 'OpenCode was'} ${sentencesOf(found)}`);
  const version = versionOf(openCode);
  if (project && !readsProjects(version))
    throw badInput("OpenCode reads no project's config while OPENCODE_DISABLE_PROJECT_CONFIG is set.");

  const target = { version, project };
  const names: ConfigName[] = needsTuiEntry(openCode) ? ['opencode', 'tui'] : ['opencode'];
  if (names.flatMap((name) => sourcesIn(target, name)).some(hasBridge))
    await requireConsent(`Replace ${bridgeName}? It uses the provider id "agy" too, so only one can run.`, yes);
  // Before agy is looked for: without agy the plugin still loads, and says what is missing.
  register(target, names, UserConfig.withoutProject(version).options.stateDir);

  // The global config must work in every folder, so nothing of this project may shape it.
  const config = project ? await UserConfig.trusted(version) : UserConfig.withoutProject(version);
  const { installation } = new Engine(config.validOptions());
  printStep('ok', `Found agy ${await installation.version()}, ${withTilde((await installation.binary()).path)}`);
  print('', paint('bold', "Google's position"), wrap(googlesPosition), '');

  const account = await chooseAccount(config, target, flags);
  const saved = config.reread();
  await fillModelCache(new Engine(saved.validOptions()), account);
  if (openCode) {
    const sources = project ? saved.sources : saved.used;
    const listed = await withSpinner('Asking OpenCode for its models', () => checkModelList(openCode, saved, sources));
    if (listed.status === 'fail') throw new Error(sentencesOf(listed));
    printStep(listed.status, sentencesOf(listed));
  }
  print('', `${howToRestart(version)}, and pick a model under ${paint('cyan', 'agy/')} with /models.`);
}

/** The account that plain model ids will run on. */
async function chooseAccount(config: UserConfig, target: SetupTarget, flags: SetupFlags): Promise<string> {
  const { accounts, routes } = config.options;
  const { apiKeyEnv } = flags;
  const interactive = canAsk && !flags.yes;
  const isUndecided = interactive && Object.keys(accounts).length === 0;
  const auth = flags.auth ?? (apiKeyEnv ? 'api-key' : isUndecided ? await askAuth() : undefined);
  if (!auth) return route(config.options, 'default').account;
  if (auth === 'login') {
    if (interactive) await signIn(new Engine(config.options), defaultAccount);
    return defaultAccount;
  }
  const isSame = (name: string): boolean =>
    accounts[name]?.auth === auth && (!apiKeyEnv || accounts[name].apiKeyEnv === apiKeyEnv);
  const existing = Object.keys(accounts).find(isSame);
  const name = existing ?? (auth === 'api-key' ? 'key' : auth);
  const place = placeForAccounts(config, target);
  if (!existing) await addAccount(config, { name, flags: { auth, apiKeyEnv }, place, interactive });
  // In the account's own file, so that wherever the route applies the account exists.
  if (Object.keys(routes).length === 0) routeEverythingTo(name, placeOf([place.source], 'routes') ?? place);
  return name;
}

function placeForAccounts({ used, usesProject }: UserConfig, target: SetupTarget): OptionPlace {
  if (target.project && !usesProject)
    throw badInput("An account cannot be added to a project's options that are not trusted.");
  const sources = used.filter(({ scope }) => !target.project || scope === 'project');
  return placeOf(sources, 'accounts') ?? providerPlace(mainSource(target, 'opencode'));
}

/** Somebody who has chosen a key does not expect `agy/<model>` to use their personal sign-in. */
function routeEverythingTo(account: string, { source, path }: OptionPlace): void {
  const file = new ConfigFile(source);
  file.set([...path, 'routes', '*'], account);
  file.save();
  printStep('ok', `Routed every model to "${account}"`);
}

/** Fails only if the chosen account cannot be used. */
async function fillModelCache(engine: Engine, chosen: string): Promise<void> {
  const { config, catalog } = engine;
  const others = accountNames(config).filter((name) => name !== chosen);
  const listing = Promise.allSettled(others.map((name) => catalog.refresh(resolveAccount(config, name))));
  const [finding] = await withSpinner('Asking agy for its models', () =>
    Promise.all([inspectAccount(engine, chosen), listing]).finally(() => engine.close()),
  );
  if (finding.error) throw finding.error;
  printStep(finding.status, `Account "${chosen}": ${sentencesOf(finding)}`);
}
