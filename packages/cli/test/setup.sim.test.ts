import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { createUser, pluginFolder } from './user.ts';

describe('on a clean home', () => {
  test("registers both entries, states Google's position, fills the model cache, and can run twice", async () => {
    const user = createUser();
    const { code, stdout } = await user.run('setup');
    expect(code).toBe(0);
    expect(stdout).toMatch(/OpenCode 1\.19\.5[\s\S]*agy 1\.5\.18[\s\S]*has suspended accounts/);
    expect(user.config().plugin).toEqual([pluginFolder]);
    expect(user.config('tui.json').plugin).toEqual([pluginFolder]);
    const first = user.read();

    await user.run('models');
    expect(user.sim.starts('models')).toHaveLength(1);
    expect((await user.run('setup')).stdout).toContain('already in');
    expect(user.read()).toBe(first);
    expect(user.sim.prompts()).toEqual([]);
  });

  test('writes no tui.json for OpenCode 2, and only the project with --project', async () => {
    const user = createUser({}, { opencode: 'opencode v2.2.5' });
    await user.run('setup', '--project');
    expect(user.config(join(user.project, 'opencode.json')).plugin).toEqual([pluginFolder]);
    expect(existsSync(user.configPath())).toBe(false);
    expect(existsSync(join(user.project, 'tui.json'))).toBe(false);
  });

  test('with an API key, adds one account and routes every model to it', async () => {
    const user = createUser({ signedOut: true }, { env: { MY_KEY: 'secret' } });
    await user.run('setup', '--api-key-env', 'MY_KEY');
    expect(await user.run('setup', '--api-key-env', 'MY_KEY')).toMatchObject({ code: 0 });
    expect(user.config().provider.agy.options).toEqual({
      accounts: { key: { auth: 'api-key', apiKeyEnv: 'MY_KEY' } },
      routes: { '*': 'key' },
    });
  });

  test('with an API key beside a sign-in, marks the models that the key lacks', async () => {
    const user = createUser({}, { env: { MY_KEY: 'secret' } });
    await user.run('setup', '--api-key-env', 'MY_KEY');
    const { stdout } = await user.run('models');
    expect(stdout).toContain('\tClaude Opus 5.5 (not on key)\t');
    expect(stdout).toContain('agy/gemini-3.8-flash\tGemini 3.8 Flash\t');
  });

  test.each([
    ['missing', {}, { AGY_PATH: '/nowhere/agy' }, 3, 'agy was not found'],
    ['signed out', { signedOut: true }, {}, 4, 'not signed in'],
  ])('still registers when agy is %s, and says so', async (_, scenario, env, code, message) => {
    const user = createUser(scenario, { env });
    expect(await user.run('setup')).toMatchObject({ code, stderr: expect.stringContaining(message) });
    expect(user.config().plugin).toEqual([pluginFolder]);
    expect(user.sim.received('browser')).toEqual([]);
  });

  test('refuses an OpenCode that is too old', async () => {
    const user = createUser({}, { opencode: '1.2.0' });
    expect((await user.run('setup')).stderr).toContain('opencode upgrade');
    expect(existsSync(user.configPath())).toBe(false);
  });
});

test('fails when OpenCode lists no agy model, and names the setting', async () => {
  const user = createUser({}, { models: 'other/model' });
  user.write({ enabled_providers: ['other'] });
  expect(await user.run('setup')).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('"enabled_providers" in ~/'),
  });
});

test('replaces agy-bridge-opencode only when told to, and keeps its options', async () => {
  const user = createUser();
  const options = { workdirMode: 'session' };
  user.write({
    plugin: [['agy-bridge-opencode@0.5.1', { bin: user.sim.binary }], 'other'],
    provider: { agy: { npm: 'agy-bridge-opencode/provider', options } },
  });
  user.write({ plugin: ['agy-bridge-opencode/tui'] }, 'tui.json');
  const before = user.read();
  expect(await user.run('setup')).toMatchObject({ code: 2, stderr: expect.stringContaining('--yes') });
  expect(user.read()).toBe(before);

  expect((await user.run('setup', '--yes')).code).toBe(0);
  expect(user.config()).toEqual({
    plugin: [[pluginFolder, { binary: user.sim.binary }], 'other'],
    provider: { agy: { options } },
  });
  expect(user.config('tui.json').plugin).toEqual([pluginFolder]);
});
