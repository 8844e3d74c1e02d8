import { mkdtempSync, readFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { describeQuota, parseQuota, readQuota, runsOutAt, saveQuota } from '../../src/usage/quota.ts';

const hour = 3_600_000;
const now = new Date(2027, 0, 15, 12).getTime();
const window = { group: 'Gemini Models', window: '5h', remaining: 0.2, resetsAt: now + 3 * hour };
const output = (name: unknown, buckets: unknown[]): unknown => ({ command: { data: { groups: [{ name, buckets }] } } });

test('reads json, also indented or after other lines, and skips a bucket that it cannot read', () => {
  const bucket = { window: '5h', remaining_fraction: 0.2, reset_time: new Date(window.resetsAt).toISOString() };
  const json = output('Gemini \u001b[31mModels', [{ id: 'new' }, bucket]);
  for (const text of [JSON.stringify(json, null, 2), `Fetching...\r\n${JSON.stringify(json)}\r\n`]) {
    expect(parseQuota(text, now)).toEqual({ at: now, windows: [window] });
  }
  expect(parseQuota('Authentication required. Please visit the URL to log in:', now)).toBeUndefined();
});

test('keeps the last reading of each account', () => {
  const stateDir = mkdtempSync(join(tmpdir(), 'quota-'));
  for (const at of [1, 2]) saveQuota(stateDir, 'work', { at, windows: [window] });
  expect(readQuota(stateDir, 'work')).toEqual({ at: 2, windows: [window] });
  expect(readQuota(stateDir, 'default')).toBeUndefined();
});

test.each([
  ['80% used in two hours', {}, now + hour / 2],
  ['half a week used in a day', { window: 'weekly', remaining: 0.5, resetsAt: now + 144 * hour }, now + 24 * hour],
  ['a pace that lasts', { remaining: 0.7 }, undefined],
  ['an unused window', { remaining: 1 }, undefined],
  ['a window that has just opened', { remaining: 0.98, resetsAt: now + 5 * hour - 30_000 }, undefined],
  ['a window of unknown length', { window: 'other' }, undefined],
  ['a spent window', { remaining: 0 }, now],
])('projects %s', (_, changes, expected) => {
  expect(runsOutAt({ ...window, ...changes }, now)).toBe(expected);
});

test('describes each window with a bar, its reset and its pace', () => {
  const spent = { ...window, window: 'weekly', remaining: 0, resetsAt: now + 50 * hour };
  const past = { ...window, group: 'Others', resetsAt: now + 1 };
  expect(describeQuota({ at: now, windows: [window, spent, past] }, now + hour / 6)).toEqual([
    'Gemini Models',
    '  5h     ██░░░░░░░░  20% left, resets at 15:00 (in 2h 50m)',
    '         at this pace it runs out at 12:30 (in 20m)',
    '  weekly ░░░░░░░░░░   0% left, resets on 2027-01-17 at 14:00 (in 2d 1h)',
    'Others',
    '  5h     has reset since this reading',
    'Read 10m ago',
  ]);
});

test('any output gives nothing, or a reading that is safe to show', () => {
  const text = fc.string({ unit: 'binary-ascii' });
  const bucket = fc.record({
    window: fc.oneof(text, fc.constantFrom('5h', 'weekly')),
    remaining_fraction: fc.oneof(fc.double(), fc.double({ min: 0, max: 1 })),
    reset_time: fc.oneof(text, fc.date()),
  });
  const shaped = fc
    .tuple(text, fc.array(fc.oneof(bucket, fc.jsonValue())))
    .map((parts) => JSON.stringify(output(...parts)));
  const property = fc.property(fc.oneof(shaped, fc.json(), text), (stdout) => {
    const reading = parseQuota(stdout, now);
    for (const line of reading ? describeQuota(reading, now) : []) expect(line).not.toMatch(/\p{Cc}|NaN|undefined/u);
  });
  fc.assert(property, { seed: 1, numRuns: 300 });
});

describe.skipIf(!process.env.AGY_SHARED)('recordings', () => {
  const recorded = (name: string): string =>
    readFileSync(join(process.env.AGY_SHARED ?? '', 'agy', 'headless-captures', name), 'utf8');

  test('stream-json', () => {
    expect(parseQuota(recorded('usage.1.3.ndjson'), now)?.windows).toHaveLength(4);
  });

  test('json with one bucket spent', () => {
    const at = Date.parse('2026-10-31T07:18:05Z');
    const windows = parseQuota(recorded('usage-one-bucket-spent.json'), at)?.windows ?? [];
    expect(windows.at(-1)).toMatchObject({ group: 'Gemini 4 Argon', window: 'weekly', remaining: 0 });
    const hoursLeft = windows.map((each) => Math.round(((runsOutAt(each, at) ?? Number.NaN) - at) / hour));
    expect(hoursLeft).toEqual([27, Number.NaN, Number.NaN, Number.NaN, 0]);
  });
});

test('a disabled window does not apply', () => {
  const buckets = [
    { window: '5h', remaining_fraction: 1, disabled: true },
    { window: 'weekly', remaining_fraction: 0.5, disabled: false },
  ];
  const stdout = JSON.stringify({ command: { data: { groups: [{ name: 'Gemini Models', buckets }] } } });
  expect(parseQuota(stdout, 0)?.windows).toMatchObject([{ window: 'weekly' }]);
});

test('an account whose windows are all disabled has a reading that says so', () => {
  const groups = [{ name: 'Gemini Models', buckets: [{ window: '5h', remaining_fraction: 1, disabled: true }] }];
  const reading = parseQuota(JSON.stringify({ command: { data: { groups } } }), 0);
  expect(reading && describeQuota(reading, 0)).toContain('No quota applies to this account');
});
