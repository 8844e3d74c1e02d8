import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { logRequest, type RequestRecord } from '../../engine/src/usage/request-log.ts';
import { createUser, repository } from './user.ts';

describe('the command', () => {
  test.each([[[]], [['setup']], [['doctor']], [['accounts', 'add']], [['stats']]])('%j has examples', async (args) => {
    const { code, stdout } = await createUser().run(...args, '--help');
    expect({ code, stdout }).toEqual({ code: 0, stdout: expect.stringContaining('  $ opencode-agy ') });
  });

  test('exits with 2 on a typing error, and suggests the right word', async () => {
    expect(await createUser().run('modles')).toMatchObject({ code: 2, stderr: expect.stringContaining('models?') });
  });

  test("merges the project's options over the global ones, and stops at a file that it cannot parse", async () => {
    const user = createUser();
    const local = join(user.project, 'opencode.jsonc');
    user.setOptions({ accounts: { one: { auth: 'enterprise' } } });
    user.write({ provider: { agy: { options: { accounts: { two: { auth: 'enterprise' } } } } } }, local);
    expect(await user.json('accounts', 'list')).toMatchObject([{ name: 'default' }, { name: 'one' }, { name: 'two' }]);
    user.write('{\n"provider": {', local);
    expect(await user.run('status')).toMatchObject({ code: 2, stderr: expect.stringContaining(local) });
  });
});

describe('models', () => {
  test('prints plain rows to a pipe, and asks agy again only with --refresh', async () => {
    const user = createUser({ models: ['gemini-x-low', 'gemini-x-high', 'plain-model'] });
    expect((await user.run('models')).stdout).toBe(
      'agy/gemini-x\tgemini-x\tlow high*\nagy/plain-model\tplain-model\t\n',
    );
    user.sim.script({ models: ['newer-model'] });
    expect(await user.json('models')).toHaveLength(2);
    expect(await user.json('models', '--refresh')).toMatchObject([{ id: 'agy/newer-model', account: 'default' }]);
  });

  test('--config prints what the export script prints', async () => {
    const user = createUser();
    const script = ['--import', 'tsx', 'scripts/export-config-models.ts'];
    const exported = execFileSync(process.execPath, script, { cwd: repository, env: user.env, encoding: 'utf8' });
    expect((await user.run('models', '--config')).stdout).toBe(exported);
  });

  test('exits with 4 when signed out', async () => {
    expect(await createUser({ signedOut: true }).run('models')).toMatchObject({ code: 4, stdout: '' });
  });
});

describe('usage', () => {
  test('draws the windows with their pace, and --cached does not ask agy', async () => {
    const resetTime = new Date(Date.now() + 4 * 3_600_000).toISOString();
    const user = createUser({ quota: { 'gemini-5h': { remaining: 0.2, resetTime } } });
    expect((await user.run('usage', '--cached')).code).toBe(1);
    expect((await user.run('usage')).stdout).toMatch(/██░{8} +20% left, resets .*\n +at this pace it runs out/);
    const { windows } = await user.json('usage', '--cached', '--account', 'default');
    expect(windows).toContainEqual(expect.objectContaining({ remaining: 0.2, runsOutAt: expect.any(Number) }));
    expect(user.sim.starts('usage')).toHaveLength(1);
  });

  test("an Enterprise account shows its cost, and not the quota of the keyring's sign-in", async () => {
    const user = createUser({ keyring: 'survives' });
    user.setOptions({ accounts: { corp: { auth: 'enterprise' } } });
    expect((await user.run('usage', '--account', 'corp')).stdout).toBe('Today: ~$0.00 (an estimate)\n');
  });

  test('opens no browser when signed out', async () => {
    const user = createUser({ signedOut: true });
    expect((await user.run('usage')).code).toBe(4);
    expect(user.sim.starts('usage')).toEqual([]);
    expect(user.sim.received('browser')).toEqual([]);
  });
});

test('stats sums up the log, and filters by model, account and period', async () => {
  const user = createUser();
  expect((await user.run('stats')).stdout).toBe('No requests yet.\n');
  const usage = { input: 250, cacheRead: 750, cacheWrite: 0, output: 40, thinking: 10, context: 1040 };
  const common = { account: 'default', model: 'gemini-x', route: 'no route matched', usage, latencyMs: 2000 };
  const log = (record: Partial<RequestRecord>) =>
    logRequest(user.stateDir, { ...common, at: Date.now(), lane: 'interactive', outcome: 'done', ...record });
  log({ at: Date.now() - 10 * 86_400_000 });
  log({ firstTextMs: 500 });
  log({ account: 'work', model: 'claude-y', route: 'route claude-*', outcome: 'failed', errorKind: 'quota' });

  const { stdout } = await user.run('stats');
  expect(stdout).toContain('3, with 1 error (1 quota)');
  expect(stdout).toMatch(/gemini-x +2 +0 +2K +80 +75% +2s +500ms/);
  expect(stdout).toMatch(/^[A-Z]\w\w {2}·*██·*$/m);
  expect(stdout).toMatch(/✗ quota +work +claude-y +route claude-\*/);
  expect(stdout).not.toContain('no route matched');
  expect(stdout).not.toContain('$');
  const requests = async (...flags: string[]) => (await user.json('stats', ...flags)).total.requests;
  const filtered = [
    requests('-m', 'gemini-*'),
    requests('-a', 'work'),
    requests('-s', '7d'),
    requests('-s', '2020-01-31'),
  ];
  expect(await Promise.all(filtered)).toEqual([2, 1, 2, 3]);
  expect((await user.run('stats', '--since', '01/02/2027')).code).toBe(2);
  expect((await user.run('stats', '--since', '2027-02-31')).code).toBe(2);
});

test('reads numbers and files that a config names, as OpenCode does', async () => {
  const user = createUser({}, { env: { N: '5000' } });
  user.write('enterprise\n', 'auth.txt');
  user.setOptions({ keepWarmMs: '{env:N}', accounts: { corp: { auth: '{file:auth.txt}' } } });
  expect(await user.run('accounts', 'list')).toMatchObject({
    code: 0,
    stdout: expect.stringContaining('corp\tenterprise'),
  });
});
