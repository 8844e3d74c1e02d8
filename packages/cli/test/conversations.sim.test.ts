import { spawnSync } from 'node:child_process';
import { appendFileSync, existsSync, mkdirSync, utimesSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { frame, toLine } from '../../chat/src/history/record.ts';
import { logRequest } from '../../engine/src/usage/request-log.ts';
import { cli, createUser, type User } from './user.ts';

const noon = Date.parse('2027-01-01T12:00:00Z');
const toFlash =
  '<USER_SETTINGS_CHANGE>\nThe user changed setting `Model Selection` from None to Gemini 3.8 Flash (Low). No need to comment.\n</USER_SETTINGS_CHANGE>';

const prompt = (text: string) => ({
  type: 'USER_INPUT',
  content: `<USER_REQUEST>\n${text}\n</USER_REQUEST>\n${toFlash}`,
});
const answer = (content: string, more = {}) => ({
  type: 'PLANNER_RESPONSE',
  input_tokens: 1000,
  cache_read_tokens: 0,
  output_tokens: 100,
  content,
  ...more,
});
const command = (CommandLine: string, Cwd?: string) =>
  answer('', { tool_calls: [{ name: 'run_command', args: { CommandLine, Cwd } }] });
const result = (text: string) => ({
  type: 'GENERIC',
  content: `Created At: noon\nCompleted At: noon\nCommand exited with code 0.\n\nCommand output:\n${text}`,
});

/** One row for each second from noon. */
const line = ({ type, ...row }: { type: string }, step: number) =>
  `${JSON.stringify({ step_index: step, source: 'MODEL', type, created_at: new Date(noon + step * 1000), ...row })}\n`;

let stored = 0;
function store(folder: string, id: string, rows: { type: string }[], app = 'antigravity-cli'): string {
  const path = join(folder, app, 'brain', id, '.system_generated', 'logs', 'transcript_full.jsonl');
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, rows.map(line).join(''));
  utimesSync(path, noon / 1000, noon / 1000 + ++stored);
  return path;
}

function withConversations(): User & { path: string } {
  const user = createUser();
  const agyDir = join(user.home, '.gemini');
  const rows = [
    prompt('Fix the build'),
    command('make', user.project),
    result('```\n\u001b[2Jno rule'),
    answer('A rule is missing.'),
  ];
  const path = store(agyDir, 'aaaa-1', rows);
  store(agyDir, 'aaaa-2', [prompt('Name a fruit'), answer('A plum.')]);
  store(agyDir, 'child', [{ type: 'SYSTEM_MESSAGE' }, answer('Found.')]);
  store(agyDir, 'bbbb-1', [prompt('Draw a logo'), answer('Drawn.')], 'antigravity');
  return { ...user, path };
}

describe('a search in a conversation that was seeded from a chat', () => {
  const user = createUser();
  const record = frame('You are joining a chat that has already begun.', [
    toLine({ role: 'user', text: 'Hello' }),
    toLine({ role: 'assistant', text: 'Open C:\\café' }),
  ]);
  store(join(user.home, '.gemini'), 'seeded', [prompt(`${record}\nThe new message follows.\nAnd then?`)]);

  test.each([
    ['C:\\café', 1],
    ['cafe\u0301', 1],
    ['JSON', 0],
  ])('sees what the user saw: %s', async (word, found) => {
    expect(await user.json('conversations', 'list', word)).toHaveLength(found);
  });
});

test.skipIf(!existsSync('/dev/full'))('an export that the disk refuses is a failure', () => {
  const { env, project: cwd } = withConversations();
  const script = '"$0" "$1" conversations export aaaa-1 > /dev/full';
  const ended = spawnSync('sh', ['-c', script, process.execPath, cli], { cwd, env, encoding: 'utf8' });
  expect(ended).toMatchObject({ status: 1, stderr: expect.stringContaining('ENOSPC') });
});

describe('conversations list', () => {
  const user = withConversations();

  test.each([
    [[], ['bbbb-1', 'aaaa-2', 'aaaa-1']],
    [['--limit', '1'], ['bbbb-1']],
    [['FRUIT', 'plum'], ['aaaa-2']],
    [['fruit', 'rule'], []],
    [['--folder', '.'], ['aaaa-1']],
  ])('%j', async (args, ids) => {
    expect((await user.json('conversations', 'list', ...args)).map(({ id }: { id: string }) => id)).toEqual(ids);
  });

  test("gives a pipe whole ids, and marks the IDE's", async () => {
    expect((await user.run('conversations', 'list', 'logo')).stdout).toBe(
      'bbbb-1\t2027-01-01 12:00\tIDE\t\tDraw a logo\n',
    );
  });

  test.each([
    [['show', 'aaaa'], '2 conversations have an id that begins with "aaaa"'],
    [['export', '../x'], 'No conversation has an id that begins with "../x"'],
    [['list', '--limit', 'few'], '--limit must be a whole number'],
    [['list', '--account', 'nobody'], 'no agy account "nobody"'],
  ])('%j is refused', async (args, words) => {
    expect(await user.run('conversations', ...args)).toMatchObject({ code: 2, stderr: expect.stringContaining(words) });
  });
});

describe('one conversation', () => {
  test('that was stopped inside a code block is exported with that block closed', async () => {
    const user = createUser();
    const whole = '````md\n```\n````';
    store(join(user.home, '.gemini'), 'cut', [prompt(whole), answer('```js\nconst'), prompt('Go on')]);
    const { stdout } = await user.run('conversations', 'export', 'cut');
    expect(stdout).toContain(`${whole}\n\n## agy`);
    expect(stdout).toContain('```js\nconst\n```\n');
  });

  test('is shown with a line for each step', async () => {
    const { stdout } = await withConversations().run('conversations', 'show', 'aaaa-1');
    expect(stdout).toContain(
      'You · 2027-01-01 12:00\nFix the build\n\nagy · Gemini 3.8 Flash (Low) · 2027-01-01 12:00\n▸ run_command (command: make)\n\nA rule is missing.',
    );
  });

  test("is read from the IDE's folder too", async () => {
    expect((await withConversations().run('conversations', 'show', 'bb')).stdout).toContain('Drawn.');
  });

  test('is exported as Markdown, with output that can neither close its fence nor act on the terminal', async () => {
    const { stdout } = await withConversations().run('conversations', 'export', 'aaaa-1');
    expect(stdout).toContain('````text\n```\nno rule\n````');
    expect(stdout).toContain('- Tokens: 2000 input, 0 cached, 200 output');
  });

  test('is exported as JSON, and loses only a row that was cut short', async () => {
    const user = withConversations();
    appendFileSync(
      user.path,
      `not JSON\n${line(result('cut short'), 4).slice(0, -20)}${line(prompt('Go on'), 5)}{"step_ind`,
    );
    expect((await user.json('conversations', 'export', 'aaaa-1')).entries).toMatchObject([
      { role: 'user', text: 'Fix the build', at: noon },
      {
        steps: [{ tool: 'run_command', input: { CommandLine: 'make' }, output: '```\nno rule' }],
        tokens: { input: 1000 },
      },
      { role: 'assistant', text: 'A rule is missing.' },
      { role: 'user', text: 'Go on' },
    ]);
  });

  test('is not reported as imported when OpenCode refuses it', async () => {
    const imported = await withConversations().run('conversations', 'import', 'aaaa-1');
    expect(imported).toMatchObject({ code: 1, stderr: expect.stringContaining('OpenCode did not import the chat') });
  });
});

describe('on a key', () => {
  const usage = { input: 1000, cacheRead: 0, cacheWrite: 0, output: 100, thinking: 0, context: 1100 };
  const turn = {
    account: 'key',
    model: 'gemini-3.8-flash-low',
    lane: 'interactive',
    route: '',
    outcome: 'done',
    usage,
    latencyMs: 900,
  } as const;

  /** A call costs $0.0020 at the price in OpenCode's catalogue. */
  function onKey() {
    const user = createUser();
    user.setOptions({ accounts: { key: { auth: 'api-key', dailyBudgetUsd: 5 } } });
    const models = (input: number) => ({ models: { 'gemini-3.8-flash': { cost: { input, output: 10 } } } });
    user.write({ google: models(1), reseller: models(9) }, join(user.home, '.cache', 'opencode', 'models.json'));
    const path = store(join(user.stateDir, 'accounts', 'key', 'gemini'), 'one', [
      prompt('a'),
      answer('b'),
      prompt('c'),
      answer('d'),
    ]);
    return { ...user, path };
  }

  test.each([
    ['names its conversation', ['one']],
    ['is of the first version', undefined],
  ])('stats --all counts once a turn whose row %s', async (_, conversations) => {
    const user = onKey();
    logRequest(user.stateDir, { ...turn, at: noon + 400, conversations });
    const { stdout } = await user.run('stats', '--all');
    expect(stdout).toMatch(/Cost +\$0.0040 \(an estimate\)/);
    expect(stdout).toMatch(/requests +~\$0.0020 +1 .*\nelsewhere +~\$0.0020 +0 /);
  });

  test('stats --all follows a transcript that has grown', async () => {
    const user = onKey();
    await user.run('stats', '--all');
    appendFileSync(user.path, line(answer('e'), 4));
    expect((await user.json('stats', '--all')).total.tokens.output).toBe(300);
  });

  test('stats shows a model with no price as unknown, and the sum as incomplete', async () => {
    const user = onKey();
    for (const model of [turn.model, 'gemini-4-neon-high']) logRequest(user.stateDir, { ...turn, model, at: noon });
    const { stdout } = await user.run('stats');
    expect(stdout).toMatch(/gemini-4-neon-high +unknown/);
    expect(stdout).toMatch(/key +~\$0.0020\+/);
  });

  test("usage shows every account's quota or cost", async () => {
    const user = onKey();
    logRequest(user.stateDir, { ...turn, at: Date.now() });
    expect((await user.run('usage')).stdout).toMatch(
      /^default account\n[\s\S]*% left[\s\S]*\nkey account\nToday: ~\$0.0020 of \$5.00/,
    );
  });

  test('usage still shows the key when the sign-in is signed out', async () => {
    const user = onKey();
    user.sim.script({ signedOut: true });
    expect(await user.run('usage')).toMatchObject({
      code: 0,
      stdout: expect.stringContaining('Today:'),
      stderr: expect.stringContaining('default: '),
    });
  });
});
