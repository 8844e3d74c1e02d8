import { existsSync, readFileSync, statSync } from 'node:fs';
import { type Action, oneLine, orUndefined } from '@opencode-agy/engine';
import { createTwoFilesPatch } from 'diff';
import { visibleText } from './visible-text.ts';

type Edit = Extract<Action, { kind: 'edit' }>;
/** The file before and after, or a note. */
type Change = [before: string, after: string] | string;

const largestFile = 1_000_000;
const longestDiff = 60_000;
const tooLarge = '[This change is too large to show.]';

/** A file's text, if it is a plain file of a size worth showing. */
export const readSmallFile = (path: string): string | undefined =>
  orUndefined(() => {
    const info = statSync(path);
    return info.isFile() && info.size <= largestFile ? readFileSync(path, 'utf8') : undefined;
  });

/**
 * The edit as a unified diff that is fit to show. `fileBefore` is what `readSmallFile` gave before the step ran.
 * Where the change cannot be worked out, the diff holds a note that says why.
 */
export const editDiff = (edit: Edit, fileBefore: string | undefined): string =>
  diffOf(edit.path, changeOf(edit, fileBefore));

/** The same for an edit that has run. One that had no verdict may have run even before `fileSeen` was read. */
export function doneEditDiff(edit: Edit, fileSeen: string | undefined, wasJudged: boolean): string {
  const { path, oldText, newText } = edit;
  const planned = changeOf(edit, fileSeen);
  if (wasJudged && typeof planned !== 'string') return diffOf(path, planned);
  const now = readSmallFile(path);
  if (now === undefined) return diffOf(path, planned);
  if (now !== fileSeen) return diffOf(path, fileSeen === undefined ? planned : [fileSeen, now]);
  if (wasJudged || newText === undefined) return diffOf(path, planned);
  if (oldText === undefined) return diffOf(path, `[agy wrote the file before it could be read. It now holds:]\n${now}`);
  const undone = changeOf({ ...edit, oldText: newText, newText: oldText }, now);
  return diffOf(
    path,
    typeof undone === 'string' ? `[agy replaced:]\n${oldText}\n[with:]\n${newText}` : [undone[1], now],
  );
}

function diffOf(path: string, change: Change): string {
  const name = oneLine(path, 500);
  const diff = typeof change === 'string' ? noteDiff(name, change) : textDiff(name, ...change);
  // A diff that is cut no longer parses.
  return diff && diff.length <= longestDiff ? diff : noteDiff(name, tooLarge);
}

function changeOf({ path, oldText, newText }: Edit, seen: string | undefined): Change {
  if (newText === undefined) return '[agy does not say what it changes.]';
  if (newText.length + (oldText?.length ?? 0) > largestFile) return tooLarge;
  const isUnread = seen === undefined && existsSync(path) && readSmallFile(path) === undefined;
  const before = seen ?? '';
  if (oldText === undefined) {
    if (isUnread) return `[The file is too large to show, or cannot be read. agy replaces all of it with:]\n${newText}`;
    return seen === newText ? '[The file already holds this text.]' : [before, newText];
  }
  const start = before.indexOf(oldText);
  if (!isUnread && start >= 0 && start === before.lastIndexOf(oldText))
    return [before, before.slice(0, start) + newText + before.slice(start + oldText.length)];
  const problem = isUnread
    ? 'The file is too large to show, or cannot be read'
    : `The text to replace is ${start < 0 ? 'not in the file' : 'in the file more than once'}`;
  return `[${problem}. agy wants to replace:]\n${oldText}\n[with:]\n${newText}`;
}

function textDiff(name: string, before: string, after: string): string | undefined {
  if (before === after) return noteDiff(name, after ? '[Nothing changes.]' : '[The file is empty.]');
  // Windows line ends are worth showing only where they are not the rule.
  const isAllCrlf = ![before, after].some((text) => /(?<!\r)\n/.test(text));
  const patch = createTwoFilesPatch(name, name, before, after, undefined, undefined, { context: 3, timeout: 200 });
  return patch && visibleText(isAllCrlf ? patch.replaceAll('\r\n', '\n') : patch);
}

function noteDiff(name: string, note: string): string {
  const lines = visibleText(note).split('\n');
  return `--- ${name}\n+++ ${name}\n@@ -1,${lines.length} +1,${lines.length} @@\n ${lines.join('\n ')}\n`;
}
