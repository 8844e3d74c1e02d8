import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import type { Rule, Scenario } from '../../agy-sim/src/index.ts';
import { createUser, repository, type User } from './user.ts';

const rules: Rule[] = [
  { when: 'mkdir', steps: [{ run: 'mkdir doctor-check' }, { say: 'Made.' }] },
  { when: 'note.txt', steps: [{ write: 'note.txt', content: 'hello' }, { say: 'Written.' }] },
  { when: 'Count', steps: [{ say: 'one, two, three' }, { hang: true }] },
  { when: 'did I ask', steps: [{ sayHistory: true }] },
];

function installed(scenario?: Scenario, options: object = {}, env = {}): User {
  const user = createUser(scenario, { env });
  user.write({ plugin: [[repository, options]] });
  user.write({ plugin: [repository] }, 'tui.json');
  return user;
}

async function troubles(user: User, ...flags: string[]): Promise<string[]> {
  const findings: Record<string, string>[] = await user.json('doctor', ...flags);
  return findings.filter(({ status }) => status !== 'ok').map((f) => `${f.status} ${f.name}: ${f.detail} | ${f.fix}`);
}

test('finds nothing wrong with a good install, and calls no model', async () => {
  const user = installed();
  expect(await user.run('doctor')).toMatchObject({ code: 0, stdout: expect.stringContaining('Found no problems') });
  expect(await troubles(user)).toEqual([]);
  expect(user.sim.prompts()).toEqual([]);
});

test.each<[Scenario, object, RegExp]>([
  [{}, { binary: '/nowhere/agy' }, /^fail agy: .*not found.*"binary"/],
  [{ version: '1.4.10' }, {}, /^fail agy: .*too old.*agy update/],
  [{ signedOut: true }, {}, /^fail Account default: .*not signed in.*Run `agy`/],
  [{ plan: 'personal' }, {}, /^warn Account default: .*Google AI Pro.*API key/],
  [{}, { transport: 'headless' }, /^warn agy: .*headless.*cannot ask/],
  [{}, { tools: 'both' }, /^warn Tools: .*does not apply on "default".*API-key/],
  [{}, { timeout_ms: 5 }, /^fail Options: .*Did you mean "timeoutMs"/],
  [{}, { stateDir: '/dev/null/state' }, /^fail State folder: .*"stateDir"/],
])('names the cause and the fix for %j %j', async (scenario, options, expected) => {
  expect((await troubles(installed(scenario, options)))[0]).toMatch(expected);
});

test.each([
  [[], 'not in'],
  [['/gone/opencode-agy-provider'], 'where no plugin is'],
  [[repository, 'agy-bridge-opencode'], 'agy-bridge-opencode is still in'],
])('points to setup for the plugins %j', async (plugin, detail) => {
  const user = installed();
  user.write({ plugin });
  const { code, stdout } = await user.run('doctor');
  expect(code).toBe(1);
  expect(stdout).toMatch(new RegExp(`✗ Plugin .*${detail}.*\n.*opencode-agy setup`));
});

test('--live asks first, passes on a faithful agy, and saves a trace without content or secrets', async () => {
  const options = { accounts: { work: { auth: 'api-key', apiKeyEnv: 'KEY' } }, terminationGraceMs: 30_000 };
  const user = installed({ rules }, options, { KEY: 'planted-key' });
  expect((await user.run('doctor', '--live')).code).toBe(2);
  expect(user.sim.prompts()).toEqual([]);

  expect(await troubles(user, '--live', '--yes', '--account', 'work', '--trace', 'trace.json')).toEqual([]);
  expect(user.sim.prompts().map(({ auth }) => auth)).toEqual(Array(6).fill('api-key'));
  expect(user.sim.prompts()[0]?.cwd).not.toBe(user.project);
  const trace = readFileSync(join(user.project, 'trace.json'), 'utf8');
  expect(JSON.parse(trace).turns).toHaveLength(6);
  for (const secret of ['planted-key', 'pelican', 'note.txt', 'mkdir', user.home]) expect(trace).not.toContain(secret);
});

test('--live reports an agy that edits without asking, ignores a cancel, or forgets', async () => {
  const scenario: Scenario = { rules: rules.slice(0, 3), asks: 'nothing', ignoreCancel: true };
  const found = await troubles(installed(scenario, { terminationGraceMs: 300 }), '--live', '--yes');
  expect(found.map((line) => line.split(':')[0])).toEqual([
    'warn Edit',
    'fail Cancel',
    'fail Resume',
    'fail Model switch',
  ]);
});

test('a spent quota stops --live, shows in doctor and status, and goes with reset', async () => {
  const user = installed({ rules: [{ when: '', steps: [{ fail: 'Individual quota reached. Resets in 1h42m21s.' }] }] });
  expect(await troubles(user, '--live', '--yes')).toEqual([expect.stringMatching(/^fail Text: .*quota is spent/)]);
  expect(await troubles(user)).toEqual([expect.stringMatching(/Limiter: .*opencode-agy reset/)]);
  expect((await user.run('status')).stdout).toMatch(/1 today[\s\S]*spent, resets/);
  await user.run('reset');
  expect(await user.json('status')).toMatchObject([{ account: 'default', closedGroups: [], errorStreak: 0 }]);
});
