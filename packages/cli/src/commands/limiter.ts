import { describeStatus, type Engine, type LimiterStatus } from '@opencode-agy/engine';
import { openEngine, selectAccounts } from '../config/user-config.ts';
import { paint, print, printJson, printStep } from '../terminal/output.ts';

interface LimiterFlags {
  account?: string;
  json?: boolean;
}

export async function status({ account, json }: LimiterFlags): Promise<void> {
  const statuses = statusesOf(await openEngine(), account);
  if (json) return printJson(statuses);
  const blocks = statuses.map((one) => [paint('bold', one.account), ...describeStatus(one)].join('\n  '));
  print(blocks.join('\n\n'));
}

export async function reset({ account, json }: LimiterFlags): Promise<void> {
  const engine = await openEngine();
  for (const name of selectAccounts(engine, account)) {
    await engine.limiter(name).reset();
    if (!json) printStep('ok', `Closed the breaker of "${name}". Its counts of turns stay as they are.`);
  }
  if (json) printJson(statusesOf(engine, account));
}

const statusesOf = (engine: Engine, only: string | undefined): (LimiterStatus & { account: string })[] =>
  selectAccounts(engine, only).map((account) => ({ account, ...engine.limiter(account).status() }));
