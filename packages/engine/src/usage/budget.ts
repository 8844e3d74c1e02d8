import { setImmediate as nextTurn } from 'node:timers/promises';
import { familyOf } from '../catalog/families.ts';
import { type EngineConfig, paysPerToken } from '../config/config.ts';
import { addCost, dollars, shortCost } from '../cost/cost.ts';
import type { Prices } from '../cost/prices.ts';
import { AgyError } from '../errors/agy-error.ts';
import type { Cost } from '../events/events.ts';
import { nextMidnight, when } from '../limiter/local-time.ts';
import { costOfRow, readRequests } from './request-log.ts';

interface Accounts {
  config: EngineConfig;
  prices: Prices;
}

export interface Spending {
  cost: Cost;
  budgetUsd?: number;
}

/** What an account's turns have cost since local midnight, in every process. Undefined on a subscription. */
export async function spentToday({ config, prices }: Accounts, account: string): Promise<Spending | undefined> {
  if (!paysPerToken(config, account)) return undefined;
  // A turn that has just ended is logged by then.
  await Promise.all([prices.load(), nextTurn()]);
  let cost: Cost | undefined;
  for await (const records of readRequests(config.stateDir, new Date().setHours(0, 0, 0, 0)))
    for (const record of records) if (record.account === account) cost = addCost(cost, costOfRow(prices, record));
  return { cost: cost ?? { usd: 0, isIncomplete: false }, budgetUsd: config.accounts[account]?.dailyBudgetUsd };
}

export const describeSpending = ({ cost, budgetUsd }: Spending): string =>
  `Today: ${shortCost(cost)}${budgetUsd === undefined ? '' : ` of ${dollars(budgetUsd)}`}`;

/** Throws if the account has spent its budget. A turn that is running is never stopped, and counts once it has ended. */
export async function checkBudget(accounts: Accounts, account: string): Promise<void> {
  const budget = accounts.config.accounts[account]?.dailyBudgetUsd;
  if (budget === undefined) return;
  const spent = (await spentToday(accounts, account))?.cost.usd ?? 0;
  if (spent < budget) return;
  const resetsAt = nextMidnight(Date.now());
  const what = `The account "${account}" has spent about ${dollars(spent)} of its daily budget of ${dollars(budget)}, so nothing was sent`;
  const fix = `It takes turns again ${when(resetsAt, Date.now())}, or when you raise ${budgetOption(account)}.`;
  throw new AgyError({ kind: 'limited', what, fix, resetsAt });
}

/** Loads the prices that a turn will need. Throws if the account has a budget, and the model no price to count with. */
export async function preparePrice({ config, prices }: Accounts, account: string, model?: string): Promise<void> {
  if (!paysPerToken(config, account)) return;
  await prices.load();
  if (config.accounts[account]?.dailyBudgetUsd === undefined || (model && prices.of(account, model))) return;
  throw new AgyError({
    kind: 'bad-input',
    what: `No price is known for ${model ?? "agy's default model"}, so ${budgetOption(account)} cannot be kept and nothing was sent`,
    fix: model
      ? `Set the option "models.${familyOf(model)}.cost", or pick another model.`
      : 'Pick a model by its name.',
  });
}

const budgetOption = (account: string): string => `"accounts.${account}.dailyBudgetUsd"`;
