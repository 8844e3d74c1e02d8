import { appendFileSync, mkdirSync } from 'node:fs';
import { readdir, readFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { Lane } from '../config/limits.ts';
import type { AgyErrorKind } from '../errors/agy-error.ts';
import { orUndefined } from '../errors/or-undefined.ts';
import type { Usage } from '../events/events.ts';
import { localDay } from '../limiter/local-time.ts';
import { day, prune } from '../state/prune.ts';

/** One turn, without its prompt or answer. */
export interface RequestRecord {
  /** In epoch milliseconds. */
  at: number;
  account: string;
  model: string;
  lane: Lane;
  /** Why this account and model. */
  route: string;
  outcome: 'done' | 'cancelled' | 'failed';
  errorKind?: AgyErrorKind;
  usage: Usage;
  latencyMs: number;
  firstTextMs?: number;
}

const version = 1;
const keptDays = 90;
const prunedOn = new Map<string, string>();

/** Appends to the file of the record's local day. Never throws. */
export function logRequest(stateDir: string, record: RequestRecord): void {
  orUndefined(() => {
    const folder = join(stateDir, 'requests');
    const path = join(folder, `${localDay(record.at)}.jsonl`);
    mkdirSync(folder, { recursive: true, mode: 0o700 });
    const today = localDay(Date.now());
    if (prunedOn.get(folder) !== today) prune(folder, keptDays * day);
    prunedOn.set(folder, today);
    // The newline comes first, so that a line torn by a full disk does not take the next one with it.
    appendFileSync(path, `\n${JSON.stringify(toRow(record))}`, { mode: 0o600 });
  });
}

/** The records from `since` on, a day at a time. Torn lines and those of other versions are skipped. */
export async function* readRequests(stateDir: string, since = 0): AsyncGenerator<RequestRecord[]> {
  const folder = join(stateDir, 'requests');
  // The files may have been named in another time zone.
  const first = localDay(since - 2 * day);
  const names = await readdir(folder).catch(() => []);
  for (const name of names.filter((entry) => entry.endsWith('.jsonl') && entry >= first).sort()) {
    const text = await readFile(join(folder, name), 'utf8').catch(() => '');
    const records: RequestRecord[] = [];
    for (const line of text.split('\n')) {
      const row: unknown = line && orUndefined(() => JSON.parse(line));
      if (isRow(row) && row[1] >= since) records.push(fromRow(row));
    }
    yield records;
  }
}

// A line is an array, and is checked without a schema, because `stats` has to read a year of them within a second.
const toRow = ({ at, account, model, lane, route, outcome, errorKind, usage, latencyMs, firstTextMs }: RequestRecord) =>
  [
    version,
    at,
    account,
    model,
    lane,
    route,
    outcome,
    errorKind ?? null,
    Math.round(latencyMs),
    firstTextMs === undefined ? null : Math.round(firstTextMs),
    usage.input,
    usage.cacheRead,
    usage.cacheWrite,
    usage.output,
    usage.thinking,
    usage.context,
  ] as const;

type Row = ReturnType<typeof toRow>;

const typeAt = (index: number): string => (index >= 2 && index <= 7 ? 'string' : 'number');

const isRow = (row: unknown): row is Row =>
  Array.isArray(row) &&
  row[0] === version &&
  row.length === 16 &&
  row.every((value, index) => typeof value === typeAt(index) || (value === null && (index === 7 || index === 9)));

function fromRow(row: Row): RequestRecord {
  const [, at, account, model, lane, route, outcome, errorKind, latencyMs, firstTextMs] = row;
  return {
    at,
    account,
    model,
    lane,
    route,
    outcome,
    errorKind: errorKind ?? undefined,
    latencyMs,
    firstTextMs: firstTextMs ?? undefined,
    usage: {
      input: row[10],
      cacheRead: row[11],
      cacheWrite: row[12],
      output: row[13],
      thinking: row[14],
      context: row[15],
    },
  };
}
