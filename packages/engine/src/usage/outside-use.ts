import type { Account } from '../accounts/account.ts';
import { idOfName, type Model } from '../catalog/families.ts';
import { noUsage, type Usage } from '../events/events.ts';
import type { RequestRecord } from './request-row.ts';
import { readStoredCalls, type StoredCalls } from './stored-calls.ts';

/** A model call that agy's transcripts show, and the request log does not. */
export interface OutsideCall {
  at: number;
  model: string;
  usage: Usage;
  isSubagent: boolean;
}

type Span = [start: number, end: number];

const minute = 60_000;

/** When the logged turns ran. A model call in that time is part of the turn, whose row counts it. */
export class LoggedTurns {
  /** By conversation. Rows that name none are filed under their account and each minute that they touch. */
  private readonly spans = new Map<string, Span[]>();

  add({ account, at, latencyMs, conversations, subagents = [] }: RequestRecord): void {
    for (const [id, first, last] of subagents) this.note(id, [first, last]);
    // A transcript's times are whole seconds.
    const span: Span = [at - (at % 1000), at + latencyMs];
    const keys = [...(conversations ?? [])];
    if (!conversations)
      for (let time = at - (at % minute); time <= Math.min(span[1], at + 1440 * minute); time += minute)
        keys.push(minuteKey(account, time));
    for (const key of keys) this.note(key, span);
  }

  has(account: string, { id, parent }: StoredCalls, at: number): boolean {
    const covers = (key: string): boolean => !!this.spans.get(key)?.some(([start, end]) => start <= at && at <= end);
    return covers(id) || (!parent && covers(minuteKey(account, at)));
  }

  private note(key: string, span: Span): void {
    if (!this.spans.get(key)?.push(span)) this.spans.set(key, [span]);
  }
}

const minuteKey = (account: string, at: number): string => `${account}/${Math.floor(at / minute)}`;

/** `models` are the account's, for the ids of the names that transcripts have. */
export async function* outsideCalls(
  stateDir: string,
  account: Account,
  models: Model[],
  logged: LoggedTurns,
): AsyncGenerator<OutsideCall[]> {
  const all = new Map((await readStoredCalls(stateDir, account)).map((stored) => [stored.id, stored]));
  for (const stored of all.values()) {
    const { parent, runs } = stored;
    const found: OutsideCall[] = [];
    for (const { model: own, from, calls } of runs) {
      const name = own ?? inheritedModel(all, parent, from);
      const model = name ? idOfName(models, name) : 'unknown';
      for (let place = 0; place < calls.length; place += 4) {
        const [at = 0, input = 0, cacheRead = 0, output = 0] = calls.slice(place, place + 4);
        if (logged.has(account.name, stored, at)) continue;
        const usage = { ...noUsage, input, cacheRead, output, context: input + cacheRead };
        found.push({ at, model, usage, isSubagent: parent !== undefined });
      }
    }
    yield found;
  }
}

/** A subagent's transcript names no model, so it is taken to run on its parent's. */
function inheritedModel(all: Map<string, StoredCalls>, parent: string | undefined, at: number): string | undefined {
  const seen = new Set<StoredCalls>();
  for (let next = all.get(parent ?? ''); next && !seen.has(next); next = all.get(next.parent ?? '')) {
    const model = next.runs.findLast(({ from }) => from <= at)?.model;
    if (model) return model;
    seen.add(next);
  }
  return undefined;
}
