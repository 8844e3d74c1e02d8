import { mkdirSync, symlinkSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import type { Action } from '@opencode-agy/engine';
import { describe, expect, test } from 'vitest';
import { openPolicy, project, read, root, run, stepOf, write } from './policy-rig.ts';

for (const folder of ['.agents/plugins', 'tools', '../elsewhere'])
  mkdirSync(join(project, folder), { recursive: true });
const links = {
  alias: 'secret',
  dangling: '../not-yet',
  'notes.txt': '.env',
  'harmless.json': '.agents/hooks.json',
  _agents: 'tools',
  '.agents/plugins/linked': '../../vendor/plugin',
  '../shortcut': 'elsewhere',
};
for (const [link, target] of Object.entries(links)) symlinkSync(target, join(project, link));

const search: Action = { kind: 'web-search', query: 'cats' };
const subagent = (type: string): Action => ({ kind: 'subagent', type, role: 'Helper', prompt: 'Help' });
const timer: Action = { kind: 'timer', prompt: 'Look again' };
const other: Action = { kind: 'other' };

describe('paths', () => {
  const { outcome } = openPolicy({
    edit: { 'secret/*': 'deny' },
    external_directory: { '*': 'ask', [`${root}/shortcut/*`]: 'deny' },
  });

  test.each([
    ['a.txt', 'allow'],
    ['..a.txt', 'allow'],
    ['secret/key', 'deny'],
    ['alias/key', 'deny'],
    ['up/a.txt', 'ask'],
    ['dangling', 'ask'],
    ['../project-two/a.txt', 'ask'],
    ['../shortcut/a.txt', 'deny'],
  ])('an edit of %s: %s', async (path, expected) => expect(await outcome(write(path))).toBe(expected));

  test('a path of a million folders is denied', async () => {
    expect(await outcome(read('a/'.repeat(1_000_000)))).toBe('deny');
  });
});

describe("a write to agy's config is also a command", () => {
  const { outcome } = openPolicy({ bash: { '*': 'deny', 'git *': 'allow' } });

  test.each([
    '.agents/hooks.json',
    '.agent/mcp_config.json',
    '_agent/plugins/x/hooks.json',
    '.agents/plugins.json',
    '.agents/agents/helper/agent.md',
    'packages/a/.agents/hooks.json',
    '.AGENTS/Hooks.JSON',
    '.agents./hooks.json::$DATA',
    'harmless.json',
    'tools/hooks.json',
    'vendor/plugin/run.sh',
    join(homedir(), '.gemini/config/config.json'),
    join(homedir(), '.gemini/antigravity-cli/settings.json'),
    join(root, 'state/accounts/work/gemini/antigravity-cli/settings.json'),
  ])('%s', async (path) => expect(await outcome(write(path))).toBe('deny'));

  test.each(['.agents/rules/style.md', 'hooks.json', 'my_agents/hooks.json', 'tools/build.sh'])(
    'but not %s',
    async (path) => expect(await outcome(write(path))).toBe('allow'),
  );
});

test('a step that several rules ask about has one prompt, which an "always" cannot answer meanwhile', async () => {
  const { decide, prompts } = openPolicy({ '*': 'ask' }, {}, { type: 'allowed' });
  expect(await decide(write('../other/.agents/hooks.json'))).toEqual({ allow: true });
  expect(prompts).toMatchObject([{ permission: 'edit', alwaysAsks: true }]);
});

test.each([
  [{ 'github_*': 'deny' }, 'deny'],
  [{ 'github_*': 'ask' }, 'ask'],
  [{ '*': 'deny', 'agy_tool mcp_github_*': 'allow' }, 'allow'],
  [{ '*': 'deny' }, 'deny'],
] as const)('an MCP tool under %j: %s', async (rules, expected) =>
  expect(await openPolicy(rules).outcome(other, 'mcp_github_create_issue')).toBe(expected),
);

describe('what the model is told', () => {
  test('of a rule', async () => {
    expect(await openPolicy({ websearch: 'deny' }).decide(search)).toMatchObject({
      by: 'rule',
      feedback: expect.stringContaining('rule forbids it'),
    });
  });

  test("of feedback: the user's words, and no order of ours", async () => {
    const { decide } = openPolicy({ bash: 'ask' }, {}, { type: 'rejected', feedback: 'use trash instead' });
    expect(await decide(run('rm a'))).toMatchObject({
      by: 'user',
      feedback: 'The user rejected this, and said: use trash instead',
    });
  });

  test('of a plain rejection: nothing, which ends the turn', async () => {
    expect(await openPolicy({ bash: 'ask' }).decide(run('rm a'))).not.toHaveProperty('feedback');
  });

  test('of a host that fails', async () => {
    const fail = () => Promise.reject(new Error('it is gone'));
    expect(await openPolicy({}, { asker: { judge: fail, ask: fail } }).decide(read('a.txt'))).toMatchObject({
      allow: false,
      reason: 'it could not be checked: it is gone',
    });
  });
});

describe('the option `permissions`, and no host', () => {
  const noHost = { asker: undefined, hostVersion: undefined };
  const columns = {
    'no host': openPolicy({}, noHost),
    'no host, allow': openPolicy({}, { ...noHost, permissions: 'allow' }),
    deny: openPolicy({}, { permissions: 'deny' }),
    'allow in plan mode': openPolicy({}, { permissions: 'allow', planMode: true }),
    'no host, allow in plan mode': openPolicy({}, { ...noHost, permissions: 'allow', planMode: true }),
  };
  const table: [string, Action, string][] = [
    ['a read', read('a.txt'), 'allow allow allow allow allow'],
    ['.env', read('.env'), 'deny allow deny allow allow'],
    ['a link to .env', read('notes.txt'), 'deny allow deny allow allow'],
    ['.env.example', read('.env.example'), 'allow allow allow allow allow'],
    ['a read outside', read('../a.txt'), 'deny allow deny allow allow'],
    ['a write', write('a.txt'), 'deny allow deny deny deny'],
    ['a plan file', write('.opencode/plans/a.md'), 'deny allow deny allow deny'],
    ['a script among the plans', write('.opencode/plans/a.sh'), 'deny allow deny deny deny'],
    ['ls', run('ls'), 'deny allow deny allow allow'],
    ['rm', run('rm a'), 'deny allow deny ask deny'],
    ['a web search', search, 'allow allow deny allow allow'],
    ['a subagent', subagent('self'), 'allow allow deny allow allow'],
    ['the browser', subagent('browser'), 'deny allow deny ask deny'],
    ['a timer', timer, 'allow allow deny allow allow'],
    ['an unknown tool', other, 'deny allow deny ask deny'],
  ];
  describe.each(Object.entries(columns).map(([name, rig], column) => ({ name, rig, column })))(
    '$name',
    ({ rig, column }) =>
      test.each(table)('%s', async (_, action, expected) =>
        expect(await rig.outcome(action)).toBe(expected.split(' ')[column]),
      ),
  );
});

describe('a step that ran with no verdict', () => {
  const rules = { edit: { '*': 'ask', 'free/*': 'allow' }, bash: 'ask', read: { 'secret/*': 'deny' } } as const;
  const objection = async (action: Action, planMode = false) =>
    (await openPolicy(rules, { planMode }).policy.objectTo(stepOf(action)))?.message;

  test('stops the turn if a rule denies it', async () => {
    expect(await objection(read('secret/key'))).toMatch(/secret\/key.*rule forbids it\.$/);
  });

  test("stops it if it is an edit that would have asked, with no advice about agy's settings", async () => {
    expect(await objection(write('a.txt'))).toMatch(/want you to be asked\. \/undo .* ignores it\.$/);
  });

  test('stops it if it may have changed something in plan mode', async () => {
    expect(await objection(run('rm a'), true)).toContain('plan mode is read-only');
  });

  test('stands if it only looked around in plan mode', async () => {
    expect(await objection(run('ls'), true)).toBeUndefined();
  });

  test.each([write('free/a.txt'), run('make')])('stands otherwise: %j', async (action) =>
    expect(await objection(action)).toBeUndefined(),
  );
});

describe('in a folder that the user has added', () => {
  const added = { addDirs: [join(root, 'lib')] };

  test.each<[string, Action, Parameters<typeof openPolicy>[0], string]>([
    ['a read is not outside the project', read('../lib/a.ts'), { external_directory: 'ask' }, 'allow'],
    ['a read beside it is', read('../library/a.ts'), { external_directory: 'ask' }, 'ask'],
    ['a rule that denies the folder holds', read('../lib/a.ts'), { external_directory: 'deny' }, 'deny'],
    ['the rules for edits hold', write('../lib/a.ts'), { edit: 'ask' }, 'ask'],
  ])('%s', async (_, action, rules, effect) => expect(await openPolicy(rules, added).outcome(action)).toBe(effect));
});
