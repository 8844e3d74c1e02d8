import { expect, test } from 'vitest';
import type { ChatState } from '../../src/tui/protocol.ts';
import { nextChangeMs, sidebarLines } from '../../src/tui/sidebar/sidebar-lines.ts';

const now = 1_800_000_000_000;
const hour = 3_600_000;
const idle: ChatState = {
  account: 'work',
  hasQuota: true,
  warm: false,
  working: false,
  queued: 0,
  spent: [],
  jobs: [],
};
const quota = {
  at: now - 2 * hour,
  windows: [
    { group: 'Gemini', window: '5h', remaining: 0.1, resetsAt: now - 1 },
    { group: 'Gemini', window: 'weekly', remaining: 0.62, resetsAt: now + hour },
    { group: 'Claude', window: '5h', remaining: 0.001 },
    { group: 'Claude', window: 'weekly', remaining: 0.9 },
    { group: 'Other', window: '5h', remaining: 0, resetsAt: now - 1 },
  ],
};

test.each<[string, Partial<ChatState>, string[], number | undefined]>([
  ['nothing, with no timer', {}, [], undefined],
  [
    'a server',
    { jobs: [{ kind: 'server', title: 'npm run dev', startedAt: now }] },
    ['▸ server: npm run dev'],
    undefined,
  ],
  [
    'a subagent',
    { jobs: [{ kind: 'subagent', title: 'Tester', startedAt: now, step: 'read_file' }] },
    ['▸ subagent: Tester', '  read_file'],
    undefined,
  ],
  ['a queue', { queued: 2 }, ['2 queued'], undefined],
  ['a pause', { pausedUntil: now + 89_500 }, ['Paused for 1m 30s'], 1000],
  ['no pause that is over', { pausedUntil: now }, [], undefined],
  ['a spent group', { spent: [{ group: 'Gemini', until: now + 3 * hour }] }, ['Gemini: no quota for 3h'], 60_000],
  [
    'a turn',
    { lastTurn: { firstTextMs: 1234, cacheShare: 0.776 } },
    ['1.2s to first text', '78% from cache'],
    undefined,
  ],
  [
    'a cost',
    { lastTurn: { cacheShare: 0, cost: '~$0.159' }, spending: 'Today: ~$1.20 of $5.00' },
    ['0% from cache', 'Last turn: ~$0.159', 'Today: ~$1.20 of $5.00'],
    undefined,
  ],
  [
    'a reading',
    { quota },
    ['Quota read 2h ago', '  Gemini 62% left (weekly)', '  Claude 1% left (5h)', '  Other has reset'],
    60_000,
  ],
])('the sidebar shows %s', (_, change, lines, delay) => {
  const state = { ...idle, ...change };
  expect(sidebarLines(state, now).map(({ text }) => text)).toEqual(['work account · cold', ...lines]);
  expect(nextChangeMs(state, now)).toBe(delay);
});
