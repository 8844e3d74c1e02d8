import { join } from 'node:path';

/** The files through which a test and the executable talk. */
export function simFolder(dir: string) {
  return {
    scenario: join(dir, 'scenario.json'),
    received: join(dir, 'received.jsonl'),
    gate: (name: string): string => join(dir, `gate-${encodeURIComponent(name)}`),
    claims: (list: 'rules' | 'startFaults'): string => join(dir, 'claims', list),
  };
}
