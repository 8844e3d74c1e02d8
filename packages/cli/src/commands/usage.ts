import {
  describeQuota,
  describeSpending,
  type Engine,
  fetchQuota,
  type QuotaReading,
  readQuota,
  resolveAccount,
  runsOutAt,
  type Spending,
  spentToday,
} from '@opencode-agy/engine';
import { openEngine, selectAccounts } from '../config/user-config.ts';
import { exitCodeOf, messageOf } from '../errors/errors.ts';
import { paint, print, printJson, warn, wrap } from '../terminal/output.ts';
import { withSpinner } from '../terminal/spinner.ts';

interface UsageFlags {
  account?: string;
  cached?: boolean;
  json?: boolean;
}

interface AccountUse {
  account: string;
  quota?: QuotaReading;
  today?: Spending;
  /** Why there is no quota to show. */
  error?: unknown;
}

export async function usage({ account, cached = false, json }: UsageFlags): Promise<void> {
  const engine = await openEngine();
  const read = (): Promise<AccountUse[]> =>
    Promise.all(selectAccounts(engine, account).map((name) => useOf(engine, name, cached)));
  const all = await (cached ? read() : withSpinner('Asking agy for its quota', read));
  const shown = all.filter(({ quota, today }) => quota ?? today);
  for (const use of all) if (use.error) warn(`${all.length > 1 ? `${use.account}: ` : ''}${messageOf(use.error)}`);
  // Somebody who uses only a key need not be signed in as well.
  if (shown.length === 0) process.exitCode = exitCodeOf(all[0]?.error);
  else if (json) printJson(account === undefined ? all.map(toJson) : all.map(toJson)[0]);
  else print(shown.map((use) => describe(use, all.length > 1).join('\n')).join('\n\n'));
}

async function useOf(engine: Engine, account: string, cached: boolean): Promise<AccountUse> {
  const today = await spentToday(engine, account);
  if (today) return { account, today };
  const resolved = resolveAccount(engine.config, account);
  try {
    const quota = cached ? readQuota(engine.config.stateDir, account) : await fetchQuota(engine, resolved);
    if (!quota) throw new Error(`The quota of "${account}" has not been read yet. Run this without --cached.`);
    return { account, quota };
  } catch (error) {
    return { account, error };
  }
}

const toJson = ({ account, quota, today, error }: AccountUse): object => ({
  ...{ account, at: quota?.at, today, error: error ? messageOf(error) : undefined },
  windows: quota?.windows.map((window) => ({ ...window, runsOutAt: runsOutAt(window, quota.at) })) ?? [],
});

function describe({ account, quota, today }: AccountUse, isNamed: boolean): string[] {
  return [
    ...(isNamed ? [paint('cyan', `${account} account`)] : []),
    ...(quota
      ? describeQuota(quota, Date.now())
          .map((line) => wrap(line))
          .map(colour)
      : []),
    ...(today ? [`${describeSpending(today)} ${paint('dim', '(an estimate)')}`] : []),
  ];
}

function colour(line: string, index: number, lines: string[]): string {
  if (index === lines.length - 1) return paint('dim', line);
  if (!line.startsWith(' ')) return paint('bold', line);
  return line.replace(/█+/, (bar) => paint(bar.length > 3 ? 'green' : bar.length > 1 ? 'yellow' : 'red', bar));
}
