import { expect, test } from 'vitest';
import { openCallers } from './history-callers.ts';

test.each(['none', 'session', 'opencode'] as const)(
  'a host that is killed in any of its state writes loses and doubles nothing (identity: %s)',
  { timeout: 300_000 },
  async (identity) => {
    const { newCaller } = await openCallers();
    const caller = newCaller(identity);
    let diesAtWrite = 0;
    for (let outcome = ''; outcome !== 'done'; diesAtWrite++) {
      caller.type();
      expect(await caller.answer()).toBe('done');
      caller.type();
      outcome = await caller.answer({ diesAtWrite });
    }
    expect(diesAtWrite, 'the writes of one turn').toBeGreaterThan(4);
  },
);
