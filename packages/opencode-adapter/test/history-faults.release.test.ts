// After each answer, its conversation has heard exactly what its caller shows: `answer` checks that.
// HISTORY_RUNS=200 makes a long run, and HISTORY_SEED another one.
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { type Faults, openCallers } from './history-callers.ts';

const numRuns = Number(process.env.HISTORY_RUNS ?? 1);
const seed = Number(process.env.HISTORY_SEED ?? 1);

const strike = fc.record({
  signal: fc.constantFrom('SIGKILL', 'SIGSTOP'),
  at: fc.constantFrom('before the call', 'session/', 'session/prompt', 'first text'),
});
const event = fc.record({
  caller: fc.nat(4),
  act: fc.constantFrom('say', 'say', 'use a tool', 'use a tool', 'undo'),
  faults: fc.oneof(
    { weight: 3, arbitrary: fc.constant<Faults>({}) },
    { weight: 2, arbitrary: fc.record({ strike }) },
    { weight: 1, arbitrary: fc.oneof(fc.record({ diesAtWrite: fc.nat(12) }), fc.constant({ diesAtOnce: true })) },
  ),
  step: fc.constantFrom(0, 0, 1),
  retries: fc.boolean(),
  afterwards: fc.constantFrom(
    'nothing',
    'nothing',
    'nothing',
    'nothing',
    'EROFS',
    'ENOSPC',
    'repair',
    'quit and repair',
  ),
});

test(
  'whatever fails, each visible message is heard once, and by no other caller',
  async () => {
    const { newCaller, quit } = await openCallers();
    const openings = fc.constantFrom('#hello#', '#hello# TOOL');
    const events = fc.array(event, { minLength: 16, maxLength: 16 });
    const property = fc.asyncProperty(openings, events, async (opening, events) => {
      const callers = (['none', 'none', 'none', 'session', 'opencode'] as const).map(newCaller);
      const hasOpened = new Set<number>();
      let disk: Faults['disk'];
      for (const { caller: place, act, faults, step, retries, afterwards } of events) {
        const caller = callers[place];
        if (act === 'undo') caller?.undo();
        if (!hasOpened.has(place)) caller?.type(opening);
        else if (act === 'use a tool') caller?.typeToolRequest();
        else caller?.type();
        hasOpened.add(place);
        const outcome = await caller?.answer({ ...faults, disk }, step);
        if (Object.keys(faults).length === 0) expect(outcome).toBe('done');
        if (outcome !== 'done' && retries) expect(await caller?.answer({ disk })).toBe('done');
        if (afterwards === 'quit and repair') await quit();
        if (afterwards !== 'nothing') disk = afterwards === 'EROFS' || afterwards === 'ENOSPC' ? afterwards : undefined;
      }
      for (const caller of callers) {
        caller.type();
        expect(await caller.answer()).toBe('done');
      }
    });
    await fc.assert(property, { seed, numRuns, endOnFailure: true });
  },
  60_000 * numRuns,
);

test.each(['EROFS', 'ENOSPC'] as const)('a host that ends while the disk gives %s doubles nothing', async (disk) => {
  const { newCaller, quit } = await openCallers();
  const callers = (['none', 'session', 'opencode'] as const).map(newCaller);
  for (const faults of [{}, { disk }, 'quit', {}] as const) {
    if (faults === 'quit') await quit();
    else
      for (const caller of callers) {
        caller.type();
        expect(await caller.answer(faults)).toBe('done');
      }
  }
});

test.each(['EROFS', 'ENOSPC'] as const)(
  'while the disk gives %s, undo works and the user is told once',
  async (disk) => {
    const { newCaller, reasoning } = await openCallers();
    const caller = newCaller('opencode');
    for (const [turn, faults] of [{}, { disk }, { disk }, { disk }, { disk }].entries()) {
      if (turn === 3) caller.undo();
      caller.type();
      expect(await caller.answer(faults)).toBe('done');
    }
    expect(reasoning().match(/State cannot be stored/g)).toHaveLength(1);
    expect(reasoning().match(/history diverged/g)).toHaveLength(1);
  },
);

test('a tool result that is handed to a frozen agy reaches the next one', async () => {
  const caller = (await openCallers()).newCaller('none');
  caller.typeToolRequest();
  expect(await caller.answer({ strike: { signal: 'SIGSTOP', at: 'before the call' } }, 1)).toBe('done');
});

test('so does one that a killed host never passed on, though the user has typed again', async () => {
  const caller = (await openCallers()).newCaller('opencode');
  caller.typeToolRequest();
  expect(await caller.answer({ diesAtOnce: true }, 1)).toBe('the host died');
  caller.type();
  expect(await caller.answer()).toBe('done');
});
