import { readSync, writeSync } from 'node:fs';
import { readdir, readFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { Prices } from '../cost/prices.ts';
import { orUndefined } from '../errors/or-undefined.ts';
import type { Cost } from '../events/events.ts';
import { localDay } from '../limiter/local-time.ts';
import { day, prune } from '../state/prune.ts';
import { inFolderOf, readStart, withFile } from '../state/small-file.ts';
import { type RequestRecord, readRow, startsLikeLog, writeRow } from './request-row.ts';

const keptDays = 90;
const logName = /^\d{4}-\d\d-\d\d(\.agy)?\.jsonl$/;
const mostUnlogged = 20_000;
/** What the disk has refused, by state folder. It counts towards a budget, and is stored with the next record. */
const unlogged = new Map<string, RequestRecord[]>();
const prunedOn = new Map<string, string>();

/** Appends to the file of the record's local day. Never throws. */
export function logRequest(stateDir: string, record: RequestRecord): void {
  const waiting = [...(unlogged.get(stateDir) ?? []).slice(-mostUnlogged), record];
  const folder = join(stateDir, 'requests');
  const refused = waiting.findIndex((next) => !orUndefined(() => store(folder, next)));
  if (refused < 0) unlogged.delete(stateDir);
  else unlogged.set(stateDir, waiting.slice(refused));
  pruneDaily(folder);
}

function store(folder: string, record: RequestRecord): boolean {
  const path = join(folder, localDay(record.at));
  // The newline comes first, so that a line torn by a full disk does not take the next one with it.
  const line = `\n${writeRow(record)}`;
  return append(`${path}.jsonl`, line) || append(`${path}.agy.jsonl`, line);
}

/** The records from `since` on, a day at a time. Torn lines and those of newer versions are skipped. */
export async function* readRequests(stateDir: string, since = 0): AsyncGenerator<RequestRecord[]> {
  const folder = join(stateDir, 'requests');
  // The files may have been named in another time zone.
  const first = localDay(since - 2 * day);
  const names = await readdir(folder).catch(() => []);
  for (const name of names.filter((entry) => logName.test(entry) && entry >= first).sort()) {
    const text = await readFile(join(folder, name), 'utf8').catch(() => '');
    const records: RequestRecord[] = [];
    for (const line of text.split('\n')) {
      const record = readRow(line);
      if (record && record.at >= since) records.push(record);
    }
    yield records;
  }
  const kept = unlogged.get(stateDir);
  if (kept) yield kept.filter(({ at }) => at >= since);
}

/** Undefined on a subscription, and for a turn that was never sent. */
export function costOfRow(prices: Prices, record: RequestRecord): Cost | undefined {
  const { account, model, usage, costUsd, conversations, outcome, isIncomplete = outcome !== 'done' } = record;
  return conversations?.length === 0 ? undefined : prices.costOf({ account, model, usage, costUsd, isIncomplete });
}

/** False if the file is somebody else's. */
function append(path: string, line: string): boolean {
  return inFolderOf(path, () =>
    withFile(path, 'a+', (file) => {
      const start = Buffer.alloc(32);
      const isOurs = startsLikeLog(start.toString('utf8', 0, readSync(file, start, 0, start.length, 0)));
      if (isOurs && writeSync(file, line) < Buffer.byteLength(line)) throw new Error('the line was torn');
      return isOurs;
    }),
  );
}

function pruneDaily(folder: string): void {
  const today = localDay(Date.now());
  if (prunedOn.get(folder) === today) return;
  prunedOn.set(folder, today);
  void prune(folder, keptDays * day, ({ name, path }) => {
    const start = logName.test(name) ? readStart(path) : undefined;
    return start !== undefined && startsLikeLog(start) && readRow(start.split('\n')[1] ?? '') !== undefined;
  });
}
