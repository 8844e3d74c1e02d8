import { expect, test } from 'vitest';
import { hostOf } from './harness/index.ts';
import { flash, rigFor } from './rig.ts';

test('OpenCode 1.15, whose ask does not wait, gets a denial', async () => {
  const scenario = { rules: [{ when: 'go', steps: [{ run: 'touch ran' }] }] };
  const { sim, box } = await rigFor(hostOf('1.15.0'), { scenario, config: { permission: { bash: 'ask' } } });
  expect((await box.prompt('go', { model: flash })).stderr).toContain('does not wait for your answer');
  expect(sim.received('tool')).toEqual([]);
});
