import { existsSync, lstatSync, mkdirSync, readFileSync, statSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { createUser, repository } from './user.ts';

const ours = JSON.stringify(repository);

describe('on a clean home', () => {
  test("registers both entries, states Google's position, fills the model cache, and can run twice", async () => {
    const user = createUser();
    const { code, stdout } = await user.run('setup');
    expect(code).toBe(0);
    expect(stdout).toMatch(/OpenCode 1\.19\.5[\s\S]*agy 1\.5\.18[\s\S]*has suspended accounts/);
    expect([user.config().plugin, user.config('tui.json').plugin]).toEqual([[repository], [repository]]);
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
    expect(user.config(join(user.project, 'opencode.json')).plugin).toEqual([repository]);
    expect([user.configPath(), join(user.project, 'tui.json')].filter(existsSync)).toEqual([]);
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

  test.each([
    ['missing', {}, { AGY_PATH: '/nowhere/agy' }, 3, 'agy was not found'],
    ['signed out', { signedOut: true }, {}, 4, 'not signed in'],
  ])('still registers when agy is %s, and says so', async (_, scenario, env, code, message) => {
    const user = createUser(scenario, { env });
    expect(await user.run('setup')).toMatchObject({ code, stderr: expect.stringContaining(message) });
    expect(user.config().plugin).toEqual([repository]);
    expect(user.sim.received('browser')).toEqual([]);
  });

  test('refuses an OpenCode that is too old', async () => {
    const user = createUser({}, { opencode: '1.2.0' });
    expect((await user.run('setup')).stderr).toContain('opencode upgrade');
    expect(existsSync(user.configPath())).toBe(false);
  });
});

describe('keeps the file as it was, and --remove undoes it', () => {
  test.each([
    ['one line', '{"plugin": ["a", "b"]}', `{"plugin": ["a", "b", ${ours}]}`],
    [
      'comments',
      '// mine\n{\n    "plugin": [\n        "a" // about a\n    ] /* end */\n}\n',
      `// mine\n{\n    "plugin": [\n        "a", // about a\n        ${ours}\n    ] /* end */\n}\n`,
    ],
    [
      'a BOM, CRLF, tabs and trailing commas',
      '\uFEFF{\r\n\t"plugin": [\r\n\t\t"é",\r\n\t],\r\n}\r\n',
      `\uFEFF{\r\n\t"plugin": [\r\n\t\t"é",\r\n\t\t${ours},\r\n\t],\r\n}\r\n`,
    ],
    ['no list', '{\n  "model": "{env:M}"\n}\n', `{\n  "model": "{env:M}",\n  "plugin": [${ours}]\n}\n`],
    ["OpenCode 2's spelling", '{"plugins": [{"package": "a"}]}', `{"plugins": [{"package": "a"}, ${ours}]}`],
  ])('%s', async (_, before, after) => {
    const user = createUser();
    user.write(before, 'opencode.jsonc');
    await user.run('setup');
    expect(user.read('opencode.jsonc')).toBe(after);
    await user.run('setup', '--remove');
    expect(user.read('opencode.jsonc')).toBe(before);
    expect(user.config('tui.json').plugin).toBeUndefined();
  });
});

test('fills an empty file through its symlink, and keeps its mode', async () => {
  const user = createUser();
  const target = join(user.home, 'dotfiles.json');
  writeFileSync(target, '', { mode: 0o600 });
  mkdirSync(user.configPath('.'), { recursive: true });
  symlinkSync(target, user.configPath());
  await user.run('setup');
  expect(lstatSync(user.configPath()).isSymbolicLink()).toBe(true);
  expect(statSync(target).mode & 0o777).toBe(0o600);
  expect(user.config().plugin).toEqual([repository]);
});

test.each([
  ['a missing comma', Buffer.from('{\n "a": 1\n "b": 2\n}'), 'comma expected on line 3'],
  ['a list', Buffer.from('[]'), 'must hold a JSON object'],
  ['a plugin that is no list', Buffer.from('{"plugin": "a"}'), 'must be a list'],
  ['UTF-16', Buffer.from('\uFEFF{}', 'utf16le'), 'not saved as UTF-8'],
  ['Latin-1', Buffer.from('{"a": "é"}', 'latin1'), 'not saved as UTF-8'],
])('changes no file when one holds %s', async (_, content, message) => {
  const user = createUser();
  user.write(content, 'tui.json');
  expect(await user.run('setup')).toMatchObject({ code: 2, stderr: expect.stringContaining(message) });
  expect(readFileSync(user.configPath('tui.json'))).toEqual(content);
  expect(existsSync(user.configPath())).toBe(false);
});

test('adds to the file that has the list, and moves an entry of an earlier install with its options', async () => {
  const user = createUser();
  user.write({ plugin: [['/old/lib/opencode-agy-provider', { prewarm: false }]] });
  user.write('{}', 'opencode.jsonc');
  await user.run('setup');
  expect(user.config().plugin).toEqual([[repository, { prewarm: false }]]);
  expect(user.read('opencode.jsonc')).toBe('{}');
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
    plugin: [[repository, { binary: user.sim.binary }], 'other'],
    provider: { agy: { options } },
  });
  expect(user.config('tui.json').plugin).toEqual([repository]);
});
