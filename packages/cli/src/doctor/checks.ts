import { mkdirSync, mkdtempSync, rmdirSync } from 'node:fs';
import { join } from 'node:path';
import { defaultAccount, describeStatus, Engine, resolveAccount, route } from '@opencode-agy/engine';
import type { ConfigSource } from '@opencode-agy/opencode-adapter';
import { existingConfigs } from '../config/config-file.ts';
import { bridgeName, packageIn, pluginEntries } from '../config/plugin-entries.ts';
import { selectAccounts, type UserConfig } from '../config/user-config.ts';
import { describeOpenCode, findOpenCode, needsTuiEntry } from '../setup/find-opencode.ts';
import { hasBridge } from '../setup/register.ts';
import { shortPath } from '../terminal/output.ts';
import { type Finding, failure } from './finding.ts';
import { inspectAccount } from './inspect-account.ts';

const runSetup = 'Run `opencode-agy setup`.';

/** Everything that can be known without calling a model. */
export async function runChecks({ sources, options, problem }: UserConfig, only?: string): Promise<Finding[]> {
  const engine = new Engine(options);
  const accounts = selectAccounts(engine, only);
  const [host, agy] = await Promise.all([findOpenCode(), checkAgy(engine, accounts)]).finally(() => engine.close());
  const tuiConfigs = [...existingConfigs('tui'), ...existingConfigs('tui', true)];
  return [
    describeOpenCode(host),
    checkPlugin('Plugin', sources, 'fail'),
    ...(needsTuiEntry(host) ? [checkPlugin('TUI plugin', tuiConfigs, 'warn')] : []),
    problem ? failure('Options', problem) : { name: 'Options', status: 'ok', detail: 'valid' },
    ...agy,
    checkStateFolder(options.stateDir),
    ...checkBreakers(engine, accounts),
  ];
}

function checkPlugin(name: string, sources: ConfigSource[], status: 'warn' | 'fail'): Finding {
  const bridged = sources.find(hasBridge);
  if (bridged) return { name, status, detail: `${bridgeName} is still in ${shortPath(bridged.path)}`, fix: runSetup };
  const source = sources.findLast((candidate) => pluginEntries(candidate).length > 0);
  if (!source) return { name, status, detail: "not in OpenCode's config", fix: runSetup };
  const gone = pluginEntries(source).find(({ folder }) => folder && !packageIn(folder));
  if (!gone) return { name, status: 'ok', detail: `in ${shortPath(source.path)}` };
  return { name, status, detail: `${shortPath(source.path)} names ${gone.spec}, where no plugin is`, fix: runSetup };
}

async function checkAgy(engine: Engine, accounts: string[]): Promise<Finding[]> {
  const { installation, config } = engine;
  const usual = (accounts.length === 1 && accounts[0]) || route(config, 'default').account;
  let agy: Finding;
  try {
    const transport = await engine.chooseTransport({ account: resolveAccount(config, usual) });
    const detail = `${await installation.version()} over ${transport}, ${shortPath((await installation.binary()).path)}`;
    const fix = 'Headless agy cannot ask for permission. ACP needs agy 1.5.13 (`agy update`) and "transport": "auto".';
    agy = transport === 'acp' ? { name: 'agy', status: 'ok', detail } : { name: 'agy', status: 'warn', detail, fix };
  } catch (error) {
    return [failure('agy', error), { name: 'Accounts', status: 'skip', detail: 'not checked without agy' }];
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
    return { name, status: 'ok', detail: shortPath(stateDir) };
  } catch (error) {
    const detail = `${shortPath(stateDir)} cannot be written (${(error as NodeJS.ErrnoException).code})`;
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
