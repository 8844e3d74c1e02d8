import { readFileSync, statSync } from 'node:fs';
import { type Action, oneLine, orUndefined, plainText } from '@opencode-agy/engine';
import { createTwoFilesPatch } from 'diff';

type Edit = Extract<Action, { kind: 'edit' }>;

const largestFile = 1_000_000;
const longestDiff = 60_000;

/** A file's text, if it is a plain file of a size worth showing. */
export const readSmallFile = (path: string): string | undefined =>
  orUndefined(() => {
    const info = statSync(path);
    return info.isFile() && info.size <= largestFile ? readFileSync(path, 'utf8') : undefined;
  });

/**
 * The edit as a unified diff. agy gives only the changed fragment, so the line numbers come from `seen`, the file
 * when the step began. Where agy did not ask first, it may already have been written by then.
 */
export function diffOf({ path, oldText, newText }: Edit, seen: string | undefined): string {
  const [before, after] = versions(oldText, newText, seen) ?? [seen ?? '', readSmallFile(path) ?? ''];
  const patch = createTwoFilesPatch(path, path, plainText(before), plainText(after), undefined, undefined, {
    context: 3,
    timeout: 200,
  });
  return patch ?? '';
}

/** The edit as a unified diff that is fit to show. */
export function editDiff(action: Edit, fileBefore: string | undefined): string {
  const diff = diffOf(action, fileBefore);
  if (diff && diff.length <= longestDiff) return diff;
  const name = oneLine(action.path, 500);
  return `--- ${name}\n+++ ${name}\n@@ -0,0 +1,1 @@\n+[this change is too large to show]\n`;
}

function versions(oldText: string | undefined, newText: string | undefined, seen = ''): [string, string] | undefined {
  if (newText === undefined) return undefined;
  if (oldText === undefined) return [seen === newText ? '' : seen, newText];
  const isWritten = newText !== '' && seen.includes(newText) && (newText.includes(oldText) || !seen.includes(oldText));
  if (isWritten) return [seen.replace(newText, () => oldText), seen];
  return seen.includes(oldText) ? [seen, seen.replace(oldText, () => newText)] : [`${oldText}\n`, `${newText}\n`];
}
