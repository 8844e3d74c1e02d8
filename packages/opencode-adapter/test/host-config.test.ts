import { mkdirSync, mkdtempSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join, relative } from 'node:path';
import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { readConfigSources } from '../src/config/host-config.ts';

let root: string;

beforeEach(() => {
  root = mkdtempSync(join(tmpdir(), 'config-'));
  vi.stubEnv('HOME', join(root, 'home'));
  vi.stubEnv('XDG_CONFIG_HOME', join(root, 'xdg'));
});
afterEach(() => void vi.unstubAllEnvs());

function write(name: string, text = '{}'): void {
  mkdirSync(dirname(join(root, name)), { recursive: true });
  writeFileSync(join(root, name), text);
}

const files = {
  legacy: 'xdg/opencode/config.json',
  global: 'xdg/opencode/opencode.jsonc',
  above: 'work/opencode.json',
  top: 'work/repo/opencode.json',
  here: 'work/repo/app/opencode.json',
  hiddenTop: 'work/repo/.opencode/opencode.json',
  hiddenHere: 'work/repo/app/.opencode/opencode.json',
  home: 'home/.opencode/opencode.json',
  extra: 'extra/opencode.json',
};

test.each<[1 | 2, Record<string, string>, (keyof typeof files)[]]>([
  [1, {}, ['legacy', 'global', 'top', 'here', 'hiddenHere', 'hiddenTop', 'home']],
  [2, {}, ['global', 'above', 'top', 'here', 'hiddenTop', 'hiddenHere']],
  [1, { OPENCODE_DISABLE_PROJECT_CONFIG: 'True', OPENCODE_CONFIG_DIR: 'extra' }, ['legacy', 'global', 'home', 'extra']],
  [2, { OPENCODE_DISABLE_PROJECT_CONFIG: '1', OPENCODE_CONFIG_DIR: 'extra' }, ['extra']],
  [2, { OPENCODE_CONFIG_PROJECT_DISABLE: '1' }, ['global']],
])('OpenCode %i with %j reads its files in this order', (version, env, expected) => {
  for (const name of [...Object.values(files), 'work/repo/.git']) write(name);
  for (const [name, value] of Object.entries(env)) vi.stubEnv(name, name.endsWith('DIR') ? join(root, value) : value);
  const sources = readConfigSources(join(root, 'work/repo/app'), version).filter(({ scope }) => scope !== 'fixed');
  expect(sources.map(({ path }) => relative(root, path))).toEqual(expected.map((name) => files[name]));
});

test.each([
  ['a variable in a string', '{"model": "a/{env:N}"}', { model: 'a/5' }],
  ['a variable outside quotes', '{"model": {env:N}}', { model: 5 }],
  ['a variable with a backslash', '{"model": "{env:WINDOWS}"}', { model: 'C:\\agy' }],
  ['a variable that is not set', '{"model": "{env:UNSET}"}', { model: '' }],
  ['a file beside the config', '{"model": "{file:./value.txt}"}', { model: 'a "b"' }],
  ['a file in the home folder', '{"model": "{file:~/value.txt}"}', { model: 'home' }],
  ['a file that is missing', '{"model": "{file:gone}"}', { model: '' }],
  ['a file that does not parse, which the host leaves out', '{"model": "a" "b": 1}', {}],
])('reads %s', (_, text, expected) => {
  vi.stubEnv('N', '5');
  vi.stubEnv('WINDOWS', 'C:\\agy');
  write('xdg/opencode/value.txt', 'a "b"\r\n');
  write('home/value.txt', 'home');
  write(files.global, text);
  expect(readConfigSources(root, 2)[0]?.config).toEqual(expected);
});

test('a value cannot hide in a prototype', () => {
  write(files.global, '{"__proto__": {"model": "a"}}');
  expect(readConfigSources(root, 2)[0]?.config.model).toBeUndefined();
});
