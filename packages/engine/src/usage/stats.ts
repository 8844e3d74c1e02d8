import picomatch from 'picomatch';
import { allAccounts } from '../accounts/account.ts';
import type { Catalog } from '../catalog/catalog.ts';
import { familyOf } from '../catalog/families.ts';
import type { EngineConfig } from '../config/config.ts';
import type { Prices } from '../cost/prices.ts';
import type { Cost } from '../events/events.ts';
import { day } from '../state/prune.ts';
import { LoggedTurns, outsideCalls } from './outside-use.ts';
import { costOfRow, readRequests } from './request-log.ts';
import type { RequestRecord } from './request-row.ts';
import { type Summary, Tally } from './tally.ts';

export interface StatsFilter {
  /** A model id, with or without its effort, or a glob such as `claude-*`. */
  model?: string;
  account?: string;
  /** In epoch milliseconds. */
  since?: number;
  /** Adds the tokens and the cost of the model calls that only agy's transcripts show. */
  all?: boolean;
}

export interface Stats {
  total: Summary;
  /** The busiest first. */
  byModel: NamedSummary[];
  byAccount: NamedSummary[];
  /** With `all`: `requests` are those of the log, and `subagents` and `elsewhere` come from transcripts. */
  bySource?: NamedSummary[];
  /** Requests by weekday (Monday first) and hour, in local time. */
  heatMap: number[][];
  /** The latest requests with the reasons for their routes, newest first. */
  latest: (RequestRecord & { cost?: Cost })[];
}

type NamedSummary = Summary & { name: string };

const latestCount = 20;

/** Sums up the request log. A row with no cost of its own is priced as of now. */
export async function summarise(
  { config, prices, catalog }: { config: EngineConfig; prices: Prices; catalog: Catalog },
  { model, account, since = 0, all }: StatsFilter = {},
): Promise<Stats> {
  const isModel = model ? picomatch(model) : () => true;
  const isWanted = (use: Pick<RequestRecord, 'at' | 'account' | 'model'>): boolean =>
    use.at >= since && (!account || use.account === account) && (isModel(use.model) || isModel(familyOf(use.model)));
  const total = new Tally();
  const [models, accounts, sources] = [new Tallies(), new Tallies(), new Tallies()];
  const heatMap = Array.from({ length: 7 }, () => new Array<number>(24).fill(0));
  const logged = new LoggedTurns();
  let latest: RequestRecord[] = [];
  await prices.load();
  // A turn that began earlier may have model calls in the period.
  for await (const ofDay of readRequests(config.stateDir, all ? since - day : since)) {
    if (all) for (const record of ofDay) logged.add(record);
    const records = ofDay.filter(isWanted);
    for (const record of records) {
      const cost = costOfRow(prices, record);
      for (const tally of [total, models.of(record.model), accounts.of(record.account)]) tally.add(record, cost);
      if (all) sources.of('requests').add(record, cost);
      markHour(heatMap, new Date(record.at));
    }
    latest = [...records.reverse(), ...latest].sort((a, b) => b.at - a.at).slice(0, latestCount);
  }
  for (const owner of all ? allAccounts(config).filter(({ name }) => !account || name === account) : []) {
    for await (const calls of outsideCalls(config.stateDir, owner, catalog.cached(owner.name)?.models ?? [], logged)) {
      for (const { at, model: id, usage, isSubagent } of calls) {
        const use = { at, account: owner.name, model: id, usage };
        if (!isWanted(use)) continue;
        const cost = prices.costOf(use);
        const source = sources.of(isSubagent ? 'subagents' : 'elsewhere');
        for (const tally of [total, models.of(id), accounts.of(owner.name), source]) tally.addUse(usage, cost);
      }
    }
  }
  return {
    total: total.summary(),
    byModel: models.ranked(),
    byAccount: accounts.ranked(),
    bySource: all ? sources.ranked() : undefined,
    heatMap,
    latest: latest.map((record) => ({ ...record, cost: costOfRow(prices, record) })),
  };
}

class Tallies {
  private readonly tallies = new Map<string, Tally>();

  of(name: string): Tally {
    const tally = this.tallies.get(name) ?? new Tally();
    this.tallies.set(name, tally);
    return tally;
  }

  ranked(): NamedSummary[] {
    const named = [...this.tallies].map(([name, tally]) => ({ name, ...tally.summary() }));
    return named.sort((a, b) => b.requests - a.requests);
  }
}

function markHour(heatMap: number[][], date: Date): void {
  const hours = heatMap[(date.getDay() + 6) % 7];
  const hour = date.getHours();
  if (hours) hours[hour] = (hours[hour] ?? 0) + 1;
}
