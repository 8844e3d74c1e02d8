import { once } from 'node:events';
import { existsSync, mkdtempSync, readdirSync, readFileSync, statSync, watch, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import fc from 'fast-check';
import { expect, onTestFinished, test } from 'vitest';
import * as z from 'zod/mini';
import { StateFile } from '../../src/state/state-file.ts';
import { takeDiskNotice } from '../../src/state/unsaved.ts';

const newFile = (name = 'file.json'): StateFile<string> =>
  new StateFile(join(mkdtempSync(join(tmpdir(), 'state-')), name), z.string());

test('after any writes the file is plain JSON of format 1, with the last of them', () => {
  const text = fc.tuple(fc.constantFrom('x', '語', ' '), fc.constantFrom(0, 9, 1357, 1358, 4072, 4073, 4074, 9000));
  const property = fc.property(fc.array(text, { minLength: 1 }), (writes) => {
    const file = newFile();
    for (const data of writes.map(([character, count]) => character.repeat(count))) {
      file.write(data);
      expect(file.read()).toBe(data);
      expect(JSON.parse(readFileSync(file.path, 'utf8'))).toEqual({ version: 1, data });
    }
    expect(readdirSync(dirname(file.path))).toEqual(['file.json']);
  });
  fc.assert(property, { seed: 1, numRuns: 40 });
});

test('the file and its folder are private', () => {
  const file = newFile('folder/file.json');
  file.write('one');
  expect(statSync(file.path).mode & 0o777).toBe(0o600);
  expect(statSync(dirname(file.path)).mode & 0o777).toBe(0o700);
});

test('a watcher of the folder hears of a write in place', async () => {
  const file = newFile();
  file.write('one');
  const watcher = watch(dirname(file.path));
  onTestFinished(() => watcher.close());
  file.write('two');
  expect((await once(watcher, 'change'))[1]).toBe('file.json');
});

test.each(['', '{"version":1,"da', '\0\0\0', '{"version":1,"data":5}'])(
  'our file, damaged to %j, is set aside',
  (text) => {
    const file = newFile();
    file.write('one');
    writeFileSync(file.path, text);
    expect(file.read()).toBeUndefined();
    expect(file.write('two')).toBe(true);
    expect(readFileSync(`${file.path}.damaged`, 'utf8')).toBe(text);
  },
);

test.each([
  ['{"version":99,"data":"future"}', 0o600, 'is from a newer version'],
  ['{"mine":true}', 0o600, 'belongs to another program'],
  ['{ "version": 1, "name": "mine" }', 0o644, 'belongs to another program'],
  ['my notes', 0o644, 'belongs to another program'],
  ['', 0o644, 'belongs to another program'],
])('a file with %j stays as it is, and our state is kept in memory', (text, mode, cause) => {
  const file = newFile();
  writeFileSync(file.path, text, { mode });
  expect(file.write('ours')).toBe(false);
  expect(file.read()).toBe('ours');
  expect(takeDiskNotice(dirname(file.path))).toContain(`${file.path} ${cause}`);
  file.remove();
  expect(file.read()).toBeUndefined();
  expect(readFileSync(file.path, 'utf8')).toBe(text);
  expect(existsSync(`${file.path}.damaged`)).toBe(false);
});
