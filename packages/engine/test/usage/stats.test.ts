import {
  appendFileSync,
  existsSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  statSync,
  utimesSync,
  writeFileSync,
} from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import fc from 'fast-check';
import { expect, test, vi } from 'vitest';
import { day } from '../../src/state/prune.ts';
import { logRequest, type RequestRecord } from '../../src/usage/request-log.ts';
import { summarise } from '../../src/usage/stats.ts';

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
  expect([stats.heatMap[0]?.[9], stats.heatMap[6]?.[9]]).toEqual([3, 1]);
  expect(stats.latest).toEqual(week.toReversed());
});

test.each([
  [{ model: 'claude-*' }, 1],
  [{ model: 'gemini-4-neon-high' }, 3],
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
  expect([folder, join(folder, '2027-01-11.jsonl')].map((path) => statSync(path).mode & 0o777)).toEqual([0o700, 0o600]);
});

test('files are pruned after 90 days', async () => {
  const stateDir = logged();
  mkdirSync(join(stateDir, 'requests'));
  const [kept = '', old = ''] = [89, 91].map((age) => {
    const path = join(stateDir, 'requests', `${age}.jsonl`);
    writeFileSync(path, '');
    utimesSync(path, new Date(), new Date(Date.now() - age * day));
    return path;
  });
  logRequest(stateDir, record());
  await vi.waitFor(() => expect(existsSync(old)).toBe(false), { interval: 1 });
  expect(existsSync(kept)).toBe(true);
});

test('logging does not throw when nothing can be written', () => {
  const stateDir = logged();
  writeFileSync(join(stateDir, 'requests'), '');
  expect(() => logRequest(stateDir, record())).not.toThrow();
});

test('a torn, foreign or newer line costs no other record', async () => {
  const line = '[1,5,"a","m","interactive","r","done",null,1,null,1,1,1,1,1,1]';
  const torn = fc.nat(line.length - 1).map((end) => line.slice(0, end));
  const junk = fc.oneof(torn, fc.json(), fc.constantFrom(line.replace('1', '2'), line.replace('5', '"5"')));
  const property = fc.asyncProperty(junk, fc.string({ unit: 'grapheme' }), async (text, route) => {
    const stateDir = logged(record());
    appendFileSync(join(stateDir, 'requests', '2027-01-11.jsonl'), `\n${text}`);
    logRequest(stateDir, record({ route }));
    expect((await summarise(stateDir)).latest).toEqual([record({ route }), record()]);
  });
  await fc.assert(property, { seed: 1, numRuns: 50 });
});
