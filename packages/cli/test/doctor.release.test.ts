import { expect, test } from 'vitest';
import type { Scenario } from '../../agy-sim/src/index.ts';
import { installed, troubles } from './doctor.ts';
import { repository } from './user.ts';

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
  [{}, { transport: 'headless' }, /^warn agy: .*headless.*shows no thinking/],
  [{}, { tools: 'both' }, /^warn Tools: .*does not apply on "default".*API-key/],
  [{}, { timeout_ms: 5 }, /^fail Options: .*Did you mean "timeoutMs"/],
  [{}, { stateDir: '/dev/null/state' }, /^fail State folder: .*"stateDir"/],
])('names the cause and the fix for %j %j', async (scenario, options, expected) => {
  expect((await troubles(installed(scenario, options)))[0]).toMatch(expected);
});

test("a named account that is signed out is told to sign in to its own folder, and not to agy's", async () => {
  const user = installed({}, { accounts: { other: { auth: 'login' } } });
  const command = `agy --gemini_dir=${user.stateDir}/accounts/other/gemini`;
  expect(await troubles(user)).toEqual([expect.stringContaining(`Run \`${command}\` in a terminal and sign in`)]);
});

test.each<[string, string, RegExp]>([
  ['api-key', 'UNAUTHENTICATED (code 401): no', /Check the key/],
  ['api-key', 'PERMISSION_DENIED (code 403): no', /Check the key/],
  ['enterprise', 'UNAUTHENTICATED (code 401): no', /Application Default Credentials/],
])('a turn on an %s account that fails with %j is not told to sign in', async (auth, fail, advice) => {
  const work = { auth, apiKeyEnv: auth === 'api-key' ? 'WORK_KEY' : undefined };
  const user = installed({ rules: [{ when: '', steps: [{ fail }] }] }, { accounts: { work } });
  user.env.WORK_KEY = 'made-up-key';
  expect((await troubles(user, '--live', '--yes', '--account', 'work'))[0]).toMatch(advice);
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

test('a spent quota stops --live, shows in doctor and status, and goes with reset', async () => {
  const user = installed({ rules: [{ when: '', steps: [{ fail: 'Individual quota reached. Resets in 1h42m21s.' }] }] });
  expect(await troubles(user, '--live', '--yes')).toEqual([expect.stringMatching(/^fail Text: .*quota is spent/)]);
  expect(await troubles(user)).toEqual([expect.stringMatching(/Limiter: .*opencode-agy reset/)]);
  expect((await user.run('status')).stdout).toMatch(/1 today[\s\S]*spent, resets/);
  await user.run('reset');
  expect(await user.json('status')).toMatchObject([{ account: 'default', closedGroups: [], errorStreak: 0 }]);
});
