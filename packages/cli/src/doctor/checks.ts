import { mkdirSync, mkdtempSync, rmdirSync } from 'node:fs';
import { join } from 'node:path';
import { toolsOn } from '@opencode-agy/chat';
import { accountNames, defaultAccount, describeStatus, Engine, resolveAccount, route } from '@opencode-agy/engine';
import { type ConfigSource, readConfigSources } from '@opencode-agy/opencode-adapter';
import { inspectAccount } from '../accounts/inspect-account.ts';
import { bridgeName, hasBridge, hiddenLists, packageIn, pluginEntries } from '../config/plugin-entries.ts';
import { selectAccounts, type UserConfig } from '../config/user-config.ts';
import { describeOpenCode, needsTuiEntry, type OpenCode } from '../opencode/find-opencode.ts';
import { type Finding, failedFinding } from '../terminal/findings.ts';
import { withTilde } from '../terminal/output.ts';
import { checkModelList } from './check-model-list.ts';
import { checkServers } from './check-servers.ts';

const runSetup = 'Run `opencode-agy setup`.';

/** Everything that can be known without calling a model. */
export async function runChecks(openCode: OpenCode | undefined, config: UserConfig, only?: string): Promise<Finding[]> {
  const { sources, options, version } = config;
  const engine = new Engine(options);
  const accounts = selectAccounts(engine, only);
  const agy = await checkAgy(engine, accounts).finally(() => engine.close());
  const hidden = hiddenLists(sources, version);
  const loaded = sources.filter((source) => !hidden.includes(source));
  return [
    describeOpenCode(openCode),
    checkPlugin('Plugin', loaded, 'fail'),
    ...(needsTuiEntry(openCode) ? [checkPlugin('TUI plugin', readConfigSources(process.cwd(), 1, 'tui'), 'warn')] : []),
    ...hidden.flatMap(checkHiddenList),
    checkOptions(config),
    ...checkTools(config),
    // agy's config cannot be found in a WSL that does not work.
    ...(options.wsl && agy[0]?.status === 'fail' ? [] : checkServers(config, accounts)),
    ...agy,
    // After agy, whose list of models the plugin then finds in the cache.
    ...(openCode ? [await checkModelList(openCode, config, sources)] : []),
    checkStateFolder(options.stateDir),
    ...checkBreakers(engine, accounts),
  ];
}

function checkPlugin(name: string, sources: ConfigSource[], status: 'warn' | 'fail'): Finding {
  const bridged = sources.find(hasBridge);
  if (bridged) return { name, status, detail: `${bridgeName} is still in ${withTilde(bridged.path)}`, fix: runSetup };
  const source = sources.findLast((candidate) => pluginEntries(candidate).length > 0);
  if (!source) return { name, status, detail: "not in OpenCode's config", fix: runSetup };
  const gone = pluginEntries(source).find(({ folder }) => folder && !packageIn(folder));
  if (!gone) return { name, status: 'ok', detail: `in ${withTilde(source.path)}` };
  return { name, status, detail: `${withTilde(source.path)} names ${gone.spec}, where no plugin is`, fix: runSetup };
}

function checkHiddenList({ path, config }: ConfigSource): Finding[] {
  if ([config.plugin].flat().length === 0) return [];
  const detail = `those in ${withTilde(path)} do not load, since another file in that folder has a "plugin" list too`;
  const fix = 'Keep one list. If the other holds only this plugin, `opencode-agy setup` joins them.';
  return [{ name: 'Other plugins', status: 'warn', detail, fix }];
}

function checkOptions({ problem, usesProject }: UserConfig): Finding {
  const name = 'Options';
  if (problem) return failedFinding(name, problem);
  if (usesProject) return { name, status: 'ok', detail: 'valid' };
  const fix = 'OpenCode does use them. To check them too, run this on a terminal and agree.';
  return { name, status: 'warn', detail: "valid, without this project's, which are not trusted", fix };
}

function checkTools({ options }: UserConfig): Finding[] {
  const without = accountNames(options).filter(
    (name) => toolsOn(options, name) !== 'agy' && !resolveAccount(options, name).automation,
  );
  if (!without[0]) return [];
  const detail = `"tools": "${toolsOn(options, without[0])}" does not apply on ${without.map((name) => `"${name}"`).join(' and ')}, where agy has only its own tools`;
  const fix = "Google counts another program's tools as automation, so they need an API-key or Enterprise account.";
  return [{ name: 'Tools', status: 'warn', detail, fix }];
}

async function checkAgy(engine: Engine, accounts: string[]): Promise<Finding[]> {
  const { installation, config } = engine;
  const usual = (accounts.length === 1 && accounts[0]) || route(config, 'default').account;
  let agy: Finding;
  try {
    const transport = await engine.chooseTransport({ account: resolveAccount(config, usual) });
    const where = config.wsl ? ` in WSL (${config.wsl.distro})` : '';
    const detail = `${await installation.version()} over ${transport}, ${withTilde((await installation.binary()).path)}${where}`;
    const fix =
      'Headless agy shows no thinking and skips its questions. ACP needs agy 1.5.13 (`agy update`) and "transport": "auto".';
    agy = transport === 'acp' ? { name: 'agy', status: 'ok', detail } : { name: 'agy', status: 'warn', detail, fix };
  } catch (error) {
    return [failedFinding('agy', error), { name: 'Accounts', status: 'skip', detail: 'not checked without agy' }];
  }
  const findings = await Promise.all(accounts.map((name) => inspectAccount(engine, name)));
  // With other accounts, agy's own sign-in is optional.
  const isOptional = (name: string): boolean => name === defaultAccount && accounts.length > 1;
  return [
    agy,
    ...findings.map(({ name: account, ...finding }): Finding => {
      const name = `Account ${account}`;
      const isUnused = isOptional(account) && finding.error?.kind === 'signed-out';
      return isUnused ? { name, status: 'skip', detail: 'not signed in' } : { ...finding, name };
    }),
  ];
}

function checkStateFolder(stateDir: string): Finding {
  const name = 'State folder';
  try {
    mkdirSync(stateDir, { recursive: true, mode: 0o700 });
    rmdirSync(mkdtempSync(join(stateDir, 'doctor-')));
    return { name, status: 'ok', detail: withTilde(stateDir) };
  } catch (error) {
    const detail = `${withTilde(stateDir)} cannot be written (${(error as NodeJS.ErrnoException).code})`;
    return { name, status: 'fail', detail, fix: 'Correct its permissions, or set the option "stateDir".' };
  }
}

function checkBreakers(engine: Engine, accounts: string[]): Finding[] {
  const name = 'Limiter';
  const troubled = accounts.flatMap((account): Finding[] => {
    const status = engine.limiter(account).status();
    if (status.problem) return account === accounts[0] ? [{ name, status: 'fail', detail: status.problem }] : [];
    const isOpen = status.breaker.state === 'open';
    if (!isOpen && status.closedGroups.length === 0) return [];
    // The first two lines are the counts of the lanes.
    const detail = `${account}: ${describeStatus(status).slice(2).join('. ')}`;
    const fix = `Wait, or run \`opencode-agy reset --account ${account}\` once the cause is gone.`;
    return [{ name, status: isOpen ? 'fail' : 'warn', detail, fix }];
  });
  return troubled.length > 0 ? troubled : [{ name, status: 'ok', detail: 'no breaker is open' }];
}
