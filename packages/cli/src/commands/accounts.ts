import { type Account, accountNames, Engine, plainText, resolveAccount } from '@opencode-agy/engine';
import type { AccountFlags } from '../accounts/account-flags.ts';
import { addAccount } from '../accounts/add-account.ts';
import { inspectAccount } from '../accounts/inspect-account.ts';
import { removeAccount } from '../accounts/remove-account.ts';
import { placeOf, providerPlace } from '../config/option-places.ts';
import { mainSource } from '../config/setup-target.ts';
import { openEngine, selectAccounts, UserConfig, versionToRead } from '../config/user-config.ts';
import { exitCodeOf } from '../errors/errors.ts';
import { findOpenCode, howToRestart, versionOf } from '../opencode/find-opencode.ts';
import { canAsk } from '../terminal/ask.ts';
import { printFindings, sentencesOf } from '../terminal/findings.ts';
import { paint, print, printJson, printList, printStep } from '../terminal/output.ts';
import { withSpinner } from '../terminal/spinner.ts';

export async function add(name: string, flags: AccountFlags): Promise<void> {
  const version = versionOf(await withSpinner('Looking for OpenCode', findOpenCode));
  const config = await UserConfig.trusted(version);
  const place = placeOf(config.used, 'accounts') ?? providerPlace(mainSource({ version, project: false }, 'opencode'));
  await addAccount(config, { name, flags, place, interactive: canAsk });
  const engine = new Engine(config.reread().validOptions());
  const finding = await withSpinner('Asking agy for its models', () =>
    inspectAccount(engine, name).finally(() => engine.close()),
  );
  // The account is added either way: its key may be set only where OpenCode starts.
  printStep(finding.status === 'fail' ? 'warn' : finding.status, `Account "${name}": ${sentencesOf(finding)}`);
  print('', `${howToRestart(version)}, and pick a model under ${paint('cyan', `agy/${name}/`)}.`);
}

export async function list({ json }: { json?: boolean }): Promise<void> {
  const config = UserConfig.unchecked(await versionToRead()).validOptions();
  const accounts = accountNames(config).map((name) => ({
    ...resolveAccount(config, name),
    routes: Object.keys(config.routes).filter((glob) => config.routes[glob] === name),
  }));
  if (json)
    return printJson(
      accounts.map(({ apiKey: _, guest: __, baseUrl, ...shown }) => ({ ...shown, baseUrl: withoutLogin(baseUrl) })),
    );
  printList(
    ['account', 'auth', 'credential', 'automation', 'routes'],
    accounts.map((account) => [
      paint('cyan', account.name),
      account.auth,
      credential(account),
      account.automation ? 'yes' : 'no',
      plainText(account.routes.join(' ')),
    ]),
  );
}

export async function check(name: string | undefined, { json }: { json?: boolean }): Promise<void> {
  const engine = await openEngine();
  const inspecting = selectAccounts(engine, name).map((account) => inspectAccount(engine, account));
  const findings = await withSpinner('Asking agy', () => Promise.all(inspecting).finally(() => engine.close()));
  printFindings(findings, json);
  const failed = findings.find(({ status }) => status === 'fail');
  if (failed) process.exitCode = exitCodeOf(failed.error);
}

export async function remove(name: string, { yes }: { yes?: boolean }): Promise<void> {
  await removeAccount(await versionToRead(), name, yes);
}

function credential({ auth, apiKey, apiKeyEnv, project }: Account): string {
  if (auth === 'login') return "agy's sign-in";
  if (auth === 'business') return `licence in ${plainText(project ?? '')}`;
  if (auth === 'enterprise') return 'Google Cloud';
  return apiKeyEnv ? `$${apiKeyEnv}${apiKey ? '' : ' (not set)'}` : '/connect';
}

/** A proxy's address can hold a password before its host, or a key in its query. */
const withoutLogin = (url: string | undefined): string | undefined => url?.replace(/(?<=\/\/)[^/]*@|\?.*/g, '');
