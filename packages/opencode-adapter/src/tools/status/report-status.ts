import { AgyError, accountNames, describeStatus, type Engine, groupFamilies } from '@opencode-agy/engine';
import prettyMs from 'pretty-ms';
import type { Adapter } from '../../adapter.ts';

/** Each account's limiter and model list. It starts no agy. */
export async function reportStatus({ chats: { engine }, options, problem }: Adapter, action: unknown): Promise<string> {
  if (action !== 'status' && action !== 'reset') {
    const message = `action must be "status" or "reset", got ${JSON.stringify(action)}.`;
    throw new AgyError({ kind: 'bad-input', message });
  }
  const accounts = accountNames(options);
  if (action === 'reset') await Promise.all(accounts.map((account) => engine.limiter(account).reset()));
  return [
    ...(problem ? [problem.message] : []),
    ...(action === 'reset' ? ['The breaker and the error streak are reset. The counts stay.'] : []),
    ...accounts.flatMap((account) => [
      `Account ${account}`,
      ...describeAccount(engine, account).map((line) => `  ${line}`),
    ]),
    `State folder: ${options.stateDir}`,
  ].join('\n');
}

function describeAccount(engine: Engine, account: string): string[] {
  const status = engine.limiter(account).status();
  const list = engine.catalog.cached(account);
  const age = list && prettyMs(Math.max(1000, Date.now() - list.fetchedAt), { compact: true });
  return [
    ...describeStatus(status),
    `Error streak: ${status.errorStreak}`,
    list
      ? `Models: ${groupFamilies(list.models).length}, from \`agy models\` ${age} ago${list.stale ? ' (due for a refresh)' : ''}`
      : 'Models: none yet, because `agy models` has not given a list',
  ];
}
