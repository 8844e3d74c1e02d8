import { join } from 'node:path';

/** The scenario's lists whose entries are used up. */
export const COUNTED_LISTS = ['rules', 'startFaults', 'promptFaults'] as const;
export type CountedList = (typeof COUNTED_LISTS)[number];

/** The files through which a test and the executable talk. */
export function simFolder(dir: string) {
  return {
    scenario: join(dir, 'scenario.json'),
    received: join(dir, 'received.jsonl'),
    gate: (name: string): string => join(dir, `gate-${encodeURIComponent(name)}`),
    claims: (list: CountedList): string => join(dir, 'claims', list),
  };
}
