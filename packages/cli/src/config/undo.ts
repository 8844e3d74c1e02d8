// Taking an entry out cannot tell whether the file, its list or a line break was there before. So `setup` notes it.
import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { realPath, StateFile, sha256 } from '@opencode-agy/engine';
import { diffChars } from 'diff';
import * as z from 'zod/mini';
import type { ConfigFile } from './config-file.ts';

const undoSchema = z.object({
  /** Of the file as it was saved. */
  digest: z.string(),
  /** What the file held before: slices of the saved text, and the white space that is gone. Absent for a new file. */
  pieces: z.optional(z.array(z.union([z.tuple([z.number(), z.number()]), z.string()]))),
});
type Undo = z.infer<typeof undoSchema>;

const undoFile = (stateDir: string, { path }: ConfigFile): StateFile<Undo> =>
  new StateFile(join(stateDir, 'setup', `${sha256(realPath(path))}.json`), undoSchema);

/** For a file that has only been added to. */
export function noteUndo(stateDir: string, file: ConfigFile): void {
  const { original, text } = file;
  const pieces = original === undefined ? undefined : piecesOf(original, text);
  undoFile(stateDir, file).write({ digest: sha256(text), pieces });
}

/** Puts the file back as it was before `setup`. False if anything has changed it since. */
export function undo(stateDir: string, file: ConfigFile): boolean {
  const { original = '', path } = file;
  const stored = undoFile(stateDir, file);
  const noted = stored.read();
  stored.remove();
  if (noted?.digest !== sha256(original)) return false;
  const before = noted.pieces?.map((piece) => (typeof piece === 'string' ? piece : original.slice(...piece)));
  if (before) file.save(before.join(''));
  else rmSync(path);
  return true;
}

function piecesOf(before: string, after: string): Undo['pieces'] {
  let at = 0;
  return diffChars(before, after).flatMap(({ value, added, removed }): NonNullable<Undo['pieces']> => {
    if (removed) return [value];
    at += value.length;
    return added ? [] : [[at - value.length, at]];
  });
}
