import { mkdirSync, mkdtempSync, realpathSync, symlinkSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { fileName, realPath } from '../../src/state/paths.ts';

test.each([
  ['ses_4f1a-B', 'ses_4f1a-B'],
  ['../a b', '%2e%2e%2fa%20b'],
  ['x'.repeat(100), 'x'.repeat(100)],
])('the id %s keeps its file name', (id, name) => {
  expect(fileName(id)).toBe(name);
});

test.each([
  [`${'x'.repeat(100)}a`, `${'x'.repeat(100)}b`],
  ['x'.repeat(100), 'x'.repeat(101)],
  ['.a', '\u02ea'],
  ['\u00020', ' '],
  ['\ud800', '\ud801'],
  ['語', fileName('語')],
])('the ids %j and %j get two files', (one, other) => {
  expect(fileName(one)).not.toBe(fileName(other));
});

test.each(['/'.repeat(100), '語'.repeat(100), '../'.repeat(500)])('a long id gives a name that fits a folder', (id) => {
  expect(fileName(id)).toMatch(/^[\w~%-]{1,200}$/);
});

test.each([
  ['45,000 levels', 'a/'.repeat(45_000)],
  ['45,000 levels and back', `${'a/../'.repeat(45_000)}b`],
  ['one long name', 'a'.repeat(5000)],
])('a path of %s is refused', (_, path) => {
  expect(() => realPath(`/${path}`)).toThrow('4096 characters or 256 levels');
});

test('a link to a missing file is followed as the file system would', () => {
  const root = realpathSync(mkdtempSync(join(tmpdir(), 'paths-')));
  mkdirSync(join(root, 'far', 'inner'), { recursive: true });
  symlinkSync('far/inner', join(root, 'near'));
  symlinkSync('near/../missing', join(root, 'link'));
  expect(realPath(join(root, 'link'))).toBe(join(root, 'far', 'missing'));
});

test('links that loop come to an end', () => {
  const root = realpathSync(mkdtempSync(join(tmpdir(), 'paths-')));
  symlinkSync('a/a/a', join(root, 'a'));
  expect(realPath(join(root, 'a'))).toContain(root);
});
