import { rmSync } from 'node:fs';
import { dirname } from 'node:path';
import { type Account, accountNames, defaultAccount, resolveAccount } from '@opencode-agy/engine';
import { type AccountFlags, addAccount } from '../accounts/add-account.ts';
import { ConfigFile } from '../config/config-file.ts';
import { placesOf } from '../config/option-places.ts';
import { openEngine, readUserConfig, selectAccounts } from '../config/user-config.ts';
import { printFindings } from '../doctor/finding.ts';
import { inspectAccount } from '../doctor/inspect-account.ts';
import { badInput, exitCodeOf } from '../errors.ts';
import { canAsk, requireConsent } from '../terminal/ask.ts';
import { paint, print, printJson, printList, report, shortPath } from '../terminal/output.ts';
import { withSpinner } from '../terminal/spinner.ts';

export async function add(name: string, flags: AccountFlags): Promise<void> {
  await addAccount(name, flags, { interactive: canAsk });
  const engine = openEngine();
  const { status, detail, fix } = await withSpinner('Asking agy for its models', () =>
    inspectAccount(engine, name).finally(() => engine.close()),
  );
  // The account is added either way: its key may be set only where OpenCode starts.
  report(status === 'fail' ? 'warn' : status, `Account "${name}": ${detail}${fix ? `. ${fix}` : ''}`);
  print('', `Restart OpenCode, and pick a model under ${paint('cyan', `agy/${name}/`)}.`);
}

export function list({ json }: { json?: boolean }): void {
  const { config } = openEngine();
  const accounts = accountNames(config).map((name) => ({
    ...resolveAccount(config, name),
    routes: Object.keys(config.routes).filter((glob) => config.routes[glob] === name),
  }));
  if (json) return printJson(accounts.map(({ apiKey: _, ...shown }) => shown));
  printList(
    ['account', 'auth', 'credential', 'automation', 'routes'],
    accounts.map((account) => [
      paint('cyan', account.name),
      account.auth,
      credential(account),
      account.automation ? 'yes' : 'no',
      account.routes.join(' '),
    ]),
  );
}

export async function check(name: string | undefined, { json }: { json?: boolean }): Promise<void> {
  const engine = openEngine();
  const inspecting = selectAccounts(engine, name).map((account) => inspectAccount(engine, account));
  const findings = await withSpinner('Asking agy', () => Promise.all(inspecting).finally(() => engine.close()));
  printFindings(findings, json);
  const failed = findings.find(({ status }) => status === 'fail');
  if (failed) process.exitCode = exitCodeOf(failed.error);
}

export async function remove(name: string, { yes }: { yes?: boolean }): Promise<void> {
  if (name === defaultAccount) throw badInput('"default" is agy\'s own sign-in. To end it, sign out in agy.');
  const { config } = openEngine();
  const { agyDir } = resolveAccount(config, name);
  // Dropping a route as well would send its models to the default account without a word.
  const users = Object.keys(config.routes).flatMap((glob) => (config.routes[glob] === name ? `"routes.${glob}"` : []));
  if (config.fallback?.startsWith(`${name}/`)) users.push('"fallback"');
  if (users.length > 0)
    throw badInput(`The account "${name}" is in use by ${users.join(' and ')}. Change that in your config first.`);
  const places = placesOf(readUserConfig().sources, 'accounts').filter(({ value }) => value?.[name]);
  if (places.length === 0) throw badInput(`The account "${name}" comes from OPENCODE_CONFIG_CONTENT. Remove it there.`);

  await requireConsent(`Remove "${name}", and delete its sign-in and its agy conversations?`, yes);
  for (const { source, path } of places) {
    const file = new ConfigFile(source);
    file.remove([...path, name], String(path[0]).startsWith('plugin') ? path.length - 1 : 0);
    file.save();
    report('ok', `Removed the account "${name}" from ${shortPath(file.path)}`);
  }
  rmSync(dirname(agyDir), { recursive: true, force: true });
}

function credential({ auth, apiKey, apiKeyEnv }: Account): string {
  if (auth === 'login') return "agy's sign-in";
  if (auth === 'enterprise') return 'Google Cloud';
  return apiKeyEnv ? `$${apiKeyEnv}${apiKey ? '' : ' (not set)'}` : '/connect';
}
