import * as z from 'zod/mini';
import type { Skipped, Wanted } from './wanted.ts';

/** What we wrote under one name. `mark` is a hash of a server's entry, or where a link leads. */
export const writtenSchema = z.object({ name: z.string(), mark: z.string(), project: z.optional(z.string()) });
export type Written = z.infer<typeof writtenSchema>;

export type Change<Item> = { name: string } & ({ type: 'add' | 'update'; item: Item } | { type: 'remove' });

export interface Plan<Item> {
  changes: Change<Item>[];
  skipped: Skipped[];
  /** What is ours once the changes are made. */
  written: Written[];
}

interface Situation<Item> {
  wanted: Wanted<Item>;
  written: Written[];
  /** The mark of what agy has under this name now. */
  current(name: string): string | undefined;
  markOf(item: Item): Omit<Written, 'name'>;
  /** It comes from a project that this run does not see. */
  isElsewhere(written: Written): boolean;
}

/** Compares what OpenCode has with what agy has. An entry is ours only while it is exactly what we wrote. */
export function plan<Item>({ wanted, written, current, markOf, isElsewhere }: Situation<Item>): Plan<Item> {
  const result: Plan<Item> = { changes: [], skipped: [...wanted.skipped], written: [] };
  const ours = written.filter(({ name, mark }) => current(name) === mark);
  for (const [name, item] of wanted.items) {
    const next = { name, ...markOf(item) };
    const [now, earlier] = [current(name), ours.find((entry) => entry.name === name)];
    if (now !== undefined && !earlier) {
      if (now !== next.mark)
        result.skipped.push({ name, reason: 'agy has one of that name that you wrote or changed' });
      continue;
    }
    result.written.push(next);
    if (now !== next.mark) result.changes.push({ name, item, type: earlier ? 'update' : 'add' });
  }
  for (const entry of written.filter(({ name }) => !wanted.items.has(name) && current(name) !== undefined)) {
    const { name } = entry;
    const stays = isElsewhere(entry) || wanted.skipped.some((skip) => skip.name === name && skip.keepsCopy);
    if (stays) result.written.push(entry);
    else if (ours.includes(entry)) result.changes.push({ name, type: 'remove' });
    else result.skipped.push({ name, reason: 'you have changed it in agy, so it stays there' });
  }
  return result;
}
