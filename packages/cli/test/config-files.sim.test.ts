import { existsSync, lstatSync, mkdirSync, readFileSync, statSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { createUser, pluginFolder } from './user.ts';

const ours = JSON.stringify(pluginFolder);
// `setup` edits the config before it looks for agy, so these tests need not wait for one.
const withoutAgy = { env: { AGY_PATH: '/nowhere/agy', N: '5000' } };
const createEditor = (opencode?: string) => createUser({}, { ...withoutAgy, opencode });
const filled = `{\n  "$schema": "https://opencode.ai/config.json",\n  "plugin": [${ours}]\n}\n`;

describe('setup adds only its entry, and --remove gives back the same bytes', () => {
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
    [
      'mixed line ends',
      '{\r\n  "model": "a/b",\n  "plugin": [\r\n    "😀"\n  ]\r\n}\n',
      `{\r\n  "model": "a/b",\n  "plugin": [\r\n    "😀",\n    ${ours}\n  ]\r\n}\n`,
    ],
    ['no list', '{\n  "model": "{env:M}"\n}\n', `{\n  "model": "{env:M}",\n  "plugin": [${ours}]\n}\n`],
    ['an empty list', '{ "plugin": [ ] }', `{ "plugin": [${ours} ] }`],
    ['a variable outside quotes', '{"n": {env:N}, "plugin": ["a"]}', `{"n": {env:N}, "plugin": ["a", ${ours}]}`],
    ['two lists', '{"plugin": ["a"], "plugin": ["b"]}', `{"plugin": ["a"], "plugin": ["b", ${ours}]}`],
    ['an empty file', '', filled],
    ['only a comment', '// later\n', `// later\n${filled}`],
  ])('%s', async (_, before, after) => {
    const user = createEditor();
    user.write(before, 'opencode.jsonc');
    await user.run('setup');
    expect(user.read('opencode.jsonc')).toBe(after);
    await user.run('setup', '--remove');
    expect(user.read('opencode.jsonc')).toBe(before);
    expect(existsSync(user.configPath('tui.json'))).toBe(false);
  });
});

test('--remove keeps what the user has changed since setup', async () => {
  const user = createEditor();
  await user.run('setup');
  user.write({ ...user.config(), model: 'a/b' });
  await user.run('setup', '--remove');
  expect(user.config()).toEqual({ $schema: 'https://opencode.ai/config.json', model: 'a/b' });
});

test("--remove keeps the entry's options as they are written, and the next setup has them", async () => {
  const user = createEditor();
  const options = '{ /* mine */ "keepWarmMs": {env:N}, "accounts": { "corp": { "auth": "enterprise" } } }';
  user.write(`{ "plugin": [[${ours}, ${options}]] }`);
  await user.run('setup', '--remove');
  expect(user.read()).not.toContain(ours);
  expect(user.read()).toContain(options);
  await user.run('setup');
  expect(await user.json('accounts', 'list')).toMatchObject([{ name: 'default' }, { name: 'corp' }]);
});

test("--remove lets the provider's options go on winning over the entry's", async () => {
  const user = createEditor();
  const plugin = [[pluginFolder, { prewarm: false, toolCards: 'all' }]];
  user.write({ plugin, provider: { agy: { options: { toolCards: 'none' } } } });
  await user.run('setup', '--remove');
  expect(user.config()).toEqual({ provider: { agy: { options: { toolCards: 'none', prewarm: false } } } });
});

test('fills an empty file through its symlink, and keeps its mode', async () => {
  const user = createEditor();
  const target = join(user.home, 'dotfiles.json');
  writeFileSync(target, '', { mode: 0o600 });
  mkdirSync(user.configPath('.'), { recursive: true });
  symlinkSync(target, user.configPath());
  await user.run('setup');
  expect(lstatSync(user.configPath()).isSymbolicLink()).toBe(true);
  expect(statSync(target).mode & 0o777).toBe(0o600);
  expect(user.config().plugin).toEqual([pluginFolder]);
});

test.each([
  ['a missing comma', Buffer.from('{\n "a": 1\n "b": 2\n}'), 'comma expected on line 3'],
  ['a list', Buffer.from('[]'), 'must hold a JSON object'],
  ['a plugin that is no list', Buffer.from('{"plugin": "a"}'), 'must be a list'],
  ['a comment that ends in a lone CR', Buffer.from('// mine\r{}\r'), 'lone CR'],
  ['UTF-16', Buffer.from('\uFEFF{}', 'utf16le'), 'not saved as UTF-8'],
  ['Latin-1', Buffer.from('{"a": "é"}', 'latin1'), 'not saved as UTF-8'],
])('changes no file when one holds %s', async (_, content, message) => {
  const user = createEditor();
  user.write(content, 'tui.json');
  expect(await user.run('setup')).toMatchObject({ code: 2, stderr: expect.stringContaining(message) });
  expect(readFileSync(user.configPath('tui.json'))).toEqual(content);
  expect(existsSync(user.configPath())).toBe(false);
});

describe('setup picks the list that OpenCode loads', () => {
  test('moves an entry of an earlier install, with its options', async () => {
    const user = createEditor();
    user.write({ plugin: [['/old/lib/opencode-agy-provider', { prewarm: false }]] });
    user.write('{}', 'opencode.jsonc');
    await user.run('setup');
    expect(user.config().plugin).toEqual([[pluginFolder, { prewarm: false }]]);
    expect(user.read('opencode.jsonc')).toBe('{}');
  });

  test.each([
    ['alone', undefined],
    ['hidden by a list with only this plugin', { plugin: [pluginFolder] }],
  ])("joins the user's plugins in config.json, %s", async (_, other) => {
    const user = createEditor();
    user.write({ plugin: ['mine'] }, 'config.json');
    user.write({ model: 'a/b', ...other });
    await user.run('setup');
    expect(user.config('config.json').plugin).toEqual(['mine', pluginFolder]);
    expect(user.config()).toEqual({ model: 'a/b' });
  });

  test('leaves a list that another file hides, and keeps the options', async () => {
    const user = createEditor();
    user.write({ plugin: [[pluginFolder, { prewarm: false }]] });
    user.write({ plugin: ['mine'] }, 'opencode.jsonc');
    await user.run('setup');
    expect(user.config('opencode.jsonc').plugin).toEqual(['mine', pluginFolder]);
    expect(user.config()).toEqual({ provider: { agy: { options: { prewarm: false } } } });
  });

  test.each([
    ['1.19.5', { plugins: [{ package: 'a' }], plugin: [pluginFolder] }],
    ['2.2.5', { plugins: [{ package: 'a' }, pluginFolder] }],
  ])('uses "plugins" only where it is read: %s', async (release, expected) => {
    const user = createEditor(release);
    user.write({ plugins: [{ package: 'a' }] });
    await user.run('setup');
    expect(user.config()).toEqual(expected);
  });

  test("writes to OPENCODE_CONFIG_DIR, which is OpenCode 2's global folder", async () => {
    const user = createEditor('2.2.5');
    user.env.OPENCODE_CONFIG_DIR = join(user.home, 'elsewhere');
    await user.run('setup');
    expect(user.config(join(user.home, 'elsewhere', 'opencode.json')).plugin).toEqual([pluginFolder]);
  });
});
