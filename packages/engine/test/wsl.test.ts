import { expect, test } from 'vitest';
import { defaultConfig, Installation, isWindows } from '../src/index.ts';
import { toGuest, toHost } from '../src/wsl/mounts.ts';
import { readSurvey } from '../src/wsl/survey.ts';

const share = '\\\\wsl.localhost\\Ubuntu';
const facts = {
  mount: `mount=/mnt/c\tC:\\\nmount=/mnt/e\t${share}\\mnt\\e\nmount=/\t${share}\\`,
  home: 'home=/home/zoe',
  agyDir: 'agyDir=/home/zoe/.gemini',
  ps: 'ps=yes',
  interop: 'interop=yes',
};
const survey = (changes = {}) => readSurvey('Ubuntu', Object.values({ ...facts, ...changes }).join('\n'));
const { mounts } = survey();

test.each([
  ['/mnt/c', 'C:\\'],
  ['/mnt/c/My App/é.txt', 'C:\\My App\\é.txt'],
  ['/etc/hosts', `${share}\\etc\\hosts`],
  ['/mnt/C/app', `${share}\\mnt\\C\\app`],
  ['/mnt/cd/app', `${share}\\mnt\\cd\\app`],
  ['/mnt/e/app', `${share}\\mnt\\e\\app`],
  ['/tmp/..\\..\\mnt', `${share}\\tmp\\..\uf05c..\uf05cmnt`],
  ['/mnt/c/app/D:x', 'C:\\app\\D\uf03ax'],
  ['/mnt/c/app./a ', 'C:\\app\uf02e\\a\uf020'],
])('%s is %s', (guest, host) => {
  expect(toHost(mounts, guest)).toBe(host);
  expect(toGuest(mounts, host)).toBe(guest);
});

test('a path that climbs out of a drive is not on it', () => {
  expect(toHost(mounts, '/mnt/c/app/../../../etc')).toBe(`${share}\\etc`);
});

test("a drive's letter has either case on Windows", () => expect(toGuest(mounts, 'c:/app/')).toBe('/mnt/c/app'));

test.each(['E:\\app', '\\\\server\\share\\app', `${share}2\\home`])('Linux has no name for %s', (path) => {
  expect(toGuest(mounts, path)).toBeUndefined();
});

test('drives can be mounted in the root', () => {
  const moved = survey({ mount: `mount=//c\tC:\\\nmount=/\t${share}\\` });
  expect(toHost(moved.mounts, '/c/app')).toBe('C:\\app');
});

test("agy's folder is where its link leads", () => {
  const linked = survey({ agyDir: 'agyDir=/mnt/c/gemini' });
  expect(toHost(linked.mounts, '/home/zoe/.gemini/a')).toBe('C:\\gemini\\a');
});

test.each([
  ['interop', 'cannot start Windows programs'],
  ['ps', 'has no full `ps`'],
  ['agyDir', 'has no `realpath -m`'],
])('a distribution without %s is refused', (lack, message) => {
  expect(() => survey({ [lack]: '' })).toThrow(message);
});

test.skipIf(isWindows)('the option is refused outside Windows', async () => {
  const installation = new Installation({ ...defaultConfig(), wsl: { distro: 'Ubuntu' } });
  await expect(installation.version()).rejects.toThrow('"wsl" works only when this program runs on Windows');
});
