import {
  appendFileSync,
  existsSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  statSync,
  utimesSync,
  writeFileSync,
} from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import fc from 'fast-check';
import { expect, test, vi } from 'vitest';
import { defaultConfig, Engine } from '../../src/index.ts';
import { day } from '../../src/state/prune.ts';
import { logRequest } from '../../src/usage/request-log.ts';
import { type RequestRecord, writeRow } from '../../src/usage/request-row.ts';
import { type StatsFilter, summarise as summariseWith } from '../../src/usage/stats.ts';

const summarise = (stateDir: string, filter?: StatsFilter) =>
  summariseWith(new Engine({ ...defaultConfig(), stateDir }), filter);

const monday = new Date(2027, 0, 11, 9, 30).getTime();
const usage = { input: 100, cacheRead: 300, cacheWrite: 5, output: 20, thinking: 7, context: 420 };

const record = (changes: Partial<RequestRecord> = {}): RequestRecord => ({
  at: monday,
  account: 'default',
  model: 'gemini-4-neon-high',
  lane: 'interactive',
  route: 'picked',
  outcome: 'done',
  usage,
  latencyMs: 1000,
  ...changes,
});

function logged(...records: RequestRecord[]): string {
  const stateDir = mkdtempSync(join(tmpdir(), 'usage-'));
  for (const each of records) logRequest(stateDir, each);
  return stateDir;
}

const week = [
  record({ firstTextMs: 200 }),
  record({ at: monday + 1, latencyMs: 3000, firstTextMs: 400 }),
  record({ at: monday + 2, outcome: 'cancelled', latencyMs: 1 }),
  record({ at: monday + 6 * day, account: 'work', model: 'claude-opus', outcome: 'failed', errorKind: 'quota' }),
];

test('sums up by model, account and local hour', async () => {
  const stats = await summarise(logged(...week));
  expect(stats.total).toEqual({
    requests: 4,
    cancelled: 1,
    errors: 1,
    errorKinds: { quota: 1 },
    tokens: { input: 400, cacheRead: 1200, cacheWrite: 20, output: 80, thinking: 28 },
    cacheShare: 0.75,
    latencyMs: { median: 1000, p95: 3000 },
    firstTextMs: { median: 200, p95: 400 },
  });
  expect(stats.byModel).toMatchObject([{ name: 'gemini-4-neon-high', requests: 3 }, { name: 'claude-opus' }]);
  expect(stats.byAccount).toMatchObject([{ name: 'default' }, { name: 'work', errors: 1, latencyMs: undefined }]);
  expect(stats.heatMap.map((hours) => hours[9])).toEqual([3, 0, 0, 0, 0, 0, 1]);
  expect(stats.latest).toEqual(week.toReversed());
});

test.each([
  [{ model: 'claude-*' }, 1],
  [{ model: 'gemini-4-neon-high' }, 3],
  [{ model: 'gemini-4-neon' }, 3],
  [{ account: 'work' }, 1],
  [{ since: monday + 2 }, 2],
  [{ account: 'work', model: 'gemini-*' }, 0],
])('the filter %o leaves %i', async (filter, requests) => {
  expect((await summarise(logged(...week), filter)).total.requests).toBe(requests);
});

test('no log gives zeros', async () => {
  expect(await summarise(logged())).toMatchObject({ total: { requests: 0, cacheShare: 0 }, byModel: [], latest: [] });
});

test('a private file is kept for each local day', () => {
  const folder = join(
    logged(record({ at: new Date(2027, 0, 11, 23, 59).getTime() }), record({ at: monday + day })),
    'requests',
  );
  expect(readdirSync(folder)).toEqual(['2027-01-11.jsonl', '2027-01-12.jsonl']);
  expect(statSync(folder).mode & 0o777).toBe(0o700);
  expect(statSync(join(folder, '2027-01-11.jsonl')).mode & 0o777).toBe(0o600);
});

test('files are pruned after 90 days', async () => {
  const stateDir = logged();
  mkdirSync(join(stateDir, 'requests'));
  const [kept = '', old = ''] = [89, 91].map((age, index) => {
    const path = join(stateDir, 'requests', `2026-10-0${index + 1}.jsonl`);
    writeFileSync(path, `\n${writeRow(record())}`);
    utimesSync(path, new Date(), new Date(Date.now() - age * day));
    return path;
  });
  logRequest(stateDir, record());
  await vi.waitFor(() => expect(existsSync(old)).toBe(false), { interval: 1, timeout: 20_000 });
  expect(existsSync(kept)).toBe(true);
});

test('logging does not throw when nothing can be written', () => {
  const stateDir = logged();
  writeFileSync(join(stateDir, 'requests'), '');
  expect(() => logRequest(stateDir, record())).not.toThrow();
});

test('a torn, foreign or newer line costs no other record', async () => {
  const line = writeRow(record({ at: 5 }));
  const torn = fc.nat(line.length - 1).map((end) => line.slice(0, end));
  const junk = fc.oneof(torn, fc.json(), fc.constantFrom(line.replace('2', '3'), line.replace('5', '"5"')));
  const property = fc.asyncProperty(junk, fc.string({ unit: 'grapheme' }), async (text, route) => {
    const stateDir = logged(record());
    appendFileSync(join(stateDir, 'requests', '2027-01-11.jsonl'), `\n${text}`);
    logRequest(stateDir, record({ route }));
    expect((await summarise(stateDir)).latest).toEqual([record({ route }), record()]);
  });
  await fc.assert(property, { seed: 1, numRuns: 50 });
});

test('a row names its fields', () => {
  const text = readFileSync(join(logged(record()), 'requests', '2027-01-11.jsonl'), 'utf8');
  expect(JSON.parse(text)).toEqual({ version: 2, ...record() });
});

test('positional rows are read, also in a file that goes on with named ones', async () => {
  const stateDir = logged();
  mkdirSync(join(stateDir, 'requests'));
  const row = `[1,${monday},"default","gemini-4-neon-high","interactive","picked","failed","quota",1000,200,100,300,5,20,7,420]`;
  writeFileSync(join(stateDir, 'requests', '2027-01-11.jsonl'), `\n${row}`);
  logRequest(stateDir, record({ at: monday + 1 }));
  const old = record({ outcome: 'failed', errorKind: 'quota', firstTextMs: 200 });
  expect((await summarise(stateDir)).latest).toEqual([record({ at: monday + 1 }), old]);
});

test('a clock that was set back in a turn gives no negative time', async () => {
  const { total } = await summarise(logged(record({ latencyMs: -3_600_000 })));
  expect(total.latencyMs).toEqual({ median: 0, p95: 0 });
});

test("the user's own file with the day's name is not added to, and the request still counts", async () => {
  const stateDir = logged();
  const theirs = join(stateDir, 'requests', '2027-01-11.jsonl');
  mkdirSync(join(stateDir, 'requests'));
  writeFileSync(theirs, '{"url":"/"}\n');
  logRequest(stateDir, record());
  expect(readFileSync(theirs, 'utf8')).toBe('{"url":"/"}\n');
  expect((await summarise(stateDir)).total.requests).toBe(1);
});
