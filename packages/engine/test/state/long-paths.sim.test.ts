import { mkdtempSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createSim, type Step } from '@opencode-agy/agy-sim';
import { expect, onTestFinished, test } from 'vitest';
import { defaultConfig, Engine, type Step as ShownStep } from '../../src/index.ts';

/** The step as it ended, in a turn whose caller allows everything. */
async function play(step: Step): Promise<ShownStep | undefined> {
  const directory = mkdtempSync(join(tmpdir(), 'project-'));
  const sim = createSim({ rules: [{ when: '', steps: [step, { say: 'done' }], times: 1 }] });
  const engine = new Engine({ ...defaultConfig(), binary: sim.binary });
  onTestFinished(() => engine.close());
  const turn = engine.start({
    route: { account: 'default', reason: 'picked' },
    lane: 'interactive',
    mode: 'default',
    directory,
    plan: () => ({ compose: () => [{ type: 'text', text: 'go' }] }),
  });
  let last: ShownStep | undefined;
  for await (const event of turn) {
    if (event.type === 'permission') event.respond({ allow: true });
    if (event.type === 'step') last = event.step;
  }
  return last;
}

test('a read of a path 45,000 levels deep is denied, with the limit', async () => {
  const step = await play({ read: `${'a/'.repeat(45_000)}b` });
  expect(step?.denial?.reason).toBe('its path has more than 4096 characters or 256 levels');
});

test('a command with a word longer than any path runs', async () => {
  expect((await play({ run: `echo ${'ab/'.repeat(3000)}` }))?.status).toBe('done');
});
