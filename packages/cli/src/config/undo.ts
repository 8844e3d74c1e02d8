// Taking an entry out cannot tell whether the file, its list or a line break was there before. So that is noted.
import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { realPath, StateFile, sha256 } from '@opencode-agy/engine';
import { diffChars } from 'diff';
import * as z from 'zod/mini';
import type { ConfigFile } from './config-file.ts';

export const undoSchema = z.object({
  /** Of the file as it was saved. */
  digest: z.string(),
  /** What the file held before: slices of the saved text, and the white space that is gone. Absent for a new file. */
  pieces: z.optional(z.array(z.union([z.tuple([z.number(), z.number()]), z.string()]))),
});
export type Undo = z.infer<typeof undoSchema>;

const undoFile = (stateDir: string, { path }: ConfigFile): StateFile<Undo> =>
  new StateFile(join(stateDir, 'setup', `${sha256(realPath(path))}.json`), undoSchema);

/** For a file that has only been added to. */
export function noteUndo(stateDir: string, file: ConfigFile): void {
  undoFile(stateDir, file).write(undoOf(file.original, file.text));
}

/** Puts the file back as it was before `setup`. False if anything has changed it since. */
export function undo(stateDir: string, file: ConfigFile): boolean {
  const { original = '', path } = file;
  const stored = undoFile(stateDir, file);
  const noted = stored.read();
  stored.remove();
  if (noted?.digest !== sha256(original)) return false;
  const before = textBefore(noted, original);
  if (before === undefined) rmSync(path);
  else file.save(before);
  return true;
}

export const undoOf = (before: string | undefined, after: string): Undo => ({
  digest: sha256(after),
  pieces: before === undefined ? undefined : piecesOf(before, after),
});

/** Undefined if there was no file, or if `text` is not what was saved. */
export function textBefore(undo: Undo | undefined, text = ''): string | undefined {
  if (undo?.digest !== sha256(text)) return undefined;
  return undo.pieces?.map((piece) => (typeof piece === 'string' ? piece : text.slice(...piece))).join('');
}

function piecesOf(before: string, after: string): Undo['pieces'] {
  let at = 0;
  return diffChars(before, after).flatMap(({ value, added, removed }): NonNullable<Undo['pieces']> => {
    if (removed) return [value];
    at += value.length;
    return added ? [] : [[at - value.length, at]];
  });
}
