import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { parsePatch } from 'diff';
import { afterAll, expect, test } from 'vitest';
import { doneEditDiff, editDiff, readSmallFile } from '../src/steps/diff.ts';
import { EditDiffs } from '../src/steps/edit-diffs.ts';

const folder = mkdtempSync(join(tmpdir(), 'diff-'));
afterAll(() => rmSync(folder, { recursive: true }));

/** The lines of the diff, as the hosts' parser reads them. */
function shown(file: string | undefined, edit: { oldText?: string; newText?: string }): string[] {
  const path = join(mkdtempSync(join(folder, 'edit-')), 'a.txt');
  if (file !== undefined) writeFileSync(path, file);
  return linesOf(editDiff({ kind: 'edit', path, ...edit }, readSmallFile(path)));
}

const linesOf = (diff: string): string[] => parsePatch(diff)[0]?.hunks.flatMap(({ lines }) => lines) ?? [];

const eightMegabytes = 'line\n'.repeat(1_600_000);

test('an edit has the lines around it', () => {
  expect(shown('one\ntwo\nthree\n', { oldText: 'two', newText: '$&' })).toEqual([' one', '-two', '+$&', ' three']);
});

test('a new file is all added', () => {
  expect(shown(undefined, { newText: 'one\n' })).toEqual(['+one']);
});

test('an edit whose target is missing says so, even if the new text is in the file', () => {
  expect(shown('one\ntwo\n', { oldText: 'zwei', newText: 'two' })).toEqual([
    ' [The text to replace is not in the file. agy wants to replace:]',
    ' zwei',
    ' [with:]',
    ' two',
  ]);
});

test('an edit whose target is there twice does not guess', () => {
  expect(shown('a\na\n', { oldText: 'a', newText: 'b' })[0]).toContain('more than once');
});

test.each([
  ['\u202E', '<U+202E>'],
  ['\u200B', '<U+200B>'],
  ['\u00A0', '<U+00A0>'],
  ['\u{E0041}', '<U+E0041>'],
  ['\u001B[2J', '<U+001B>[2J'],
  ['\r', '<U+000D>'],
  ['é中⚠️', 'é中⚠️'],
])('an added %j shows as %s', (added, visible) => {
  expect(shown('one\n', { oldText: 'one', newText: `one${added}` })).toEqual(['-one', `+one${visible}`]);
});

test('a file with Windows line ends reads like any other', () => {
  expect(shown('one\r\ntwo\r\n', { oldText: 'two', newText: '2' })).toEqual([' one', '-two', '+2']);
});

test('a write of what is there changes nothing', () => {
  expect(shown('one\n', { newText: 'one\n' })).toEqual([' [The file already holds this text.]']);
});

test('a write of 8 MB is not compared', () => {
  expect(shown('one\n', { newText: eightMegabytes })).toEqual([' [This change is too large to show.]']);
});

test('a write over a file of 8 MB does not pass for a new file', () => {
  expect(shown(eightMegabytes, { newText: 'one' })[0]).toContain('agy replaces all of it');
});

test.each([
  ['ran before the file was read', { oldText: 'two', newText: '2' }, 'one\n2\n', false],
  ['agy matched loosely', { oldText: ' two', newText: '2' }, 'one\ntwo\n', true],
  ['agy did not describe', {}, 'one\ntwo\n', true],
])('a finished edit that %s shows what changed', (_, edit, seen, wasJudged) => {
  const path = join(folder, 'done.txt');
  writeFileSync(path, 'one\n2\n');
  expect(linesOf(doneEditDiff({ kind: 'edit', path, ...edit }, seen, wasJudged))).toEqual([' one', '-two', '+2']);
});

test("a subagent's edit that an earlier turn allowed is no failure", () => {
  const path = join(folder, 'earlier.txt');
  writeFileSync(path, 'one\n2\n');
  const { status, diff = '' } = new EditDiffs().track({
    ...{ id: 'child:1', name: 'edit_file', input: {}, directory: folder, judged: true, subagent: 'Clerk' },
    action: { kind: 'edit', path, oldText: 'two', newText: '2' },
    status: 'done',
  });
  expect(status).toBe('done');
  expect(linesOf(diff)).toEqual([' one', '-two', '+2']);
});
