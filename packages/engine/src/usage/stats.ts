import picomatch from 'picomatch';
import { readRequests } from './request-log.ts';
import type { RequestRecord } from './request-row.ts';
import { type Summary, Tally } from './tally.ts';

export interface StatsFilter {
  /** A model id, or a glob such as `claude-*`. */
  model?: string;
  account?: string;
  /** In epoch milliseconds. */
  since?: number;
}

export interface Stats {
  total: Summary;
  /** The busiest first. */
  byModel: NamedSummary[];
  byAccount: NamedSummary[];
  /** Requests by weekday (Monday first) and hour, in local time. */
  heatMap: number[][];
  /** The latest requests with the reasons for their routes, newest first. */
  latest: RequestRecord[];
}

type NamedSummary = Summary & { name: string };

const latestCount = 20;

/** Sums up the request log. */
export async function summarise(stateDir: string, { model, account, since }: StatsFilter = {}): Promise<Stats> {
  const isModel = model ? picomatch(model) : () => true;
  const total = new Tally();
  const models = new Map<string, Tally>();
  const accounts = new Map<string, Tally>();
  const heatMap = Array.from({ length: 7 }, () => new Array<number>(24).fill(0));
  let latest: RequestRecord[] = [];
  for await (const ofDay of readRequests(stateDir, since)) {
    const records = ofDay.filter((record) => (!account || record.account === account) && isModel(record.model));
    for (const record of records) {
      total.add(record);
      tallyFor(models, record.model).add(record);
      tallyFor(accounts, record.account).add(record);
      markHour(heatMap, new Date(record.at));
    }
    latest = [...records.reverse(), ...latest].sort((a, b) => b.at - a.at).slice(0, latestCount);
  }
  return { total: total.summary(), byModel: ranked(models), byAccount: ranked(accounts), heatMap, latest };
}

function tallyFor(tallies: Map<string, Tally>, name: string): Tally {
  let tally = tallies.get(name);
  if (!tally) {
    tally = new Tally();
    tallies.set(name, tally);
  }
  return tally;
}

function markHour(heatMap: number[][], date: Date): void {
  const hours = heatMap[(date.getDay() + 6) % 7];
  const hour = date.getHours();
  if (hours) hours[hour] = (hours[hour] ?? 0) + 1;
}

const ranked = (tallies: Map<string, Tally>): NamedSummary[] =>
  [...tallies].map(([name, tally]) => ({ name, ...tally.summary() })).sort((a, b) => b.requests - a.requests);
