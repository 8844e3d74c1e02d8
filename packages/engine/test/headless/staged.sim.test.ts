import { readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import type { Content } from '../../src/index.ts';
import { gather, openRig } from './rig.ts';

const patiently = { timeout: 20_000 };
const denial = { allow: false, by: 'rule', reason: 'it is outside the project', feedback: 'No.' } as const;
const message: Content[] = [
  { type: 'text', text: 'look' },
  { type: 'image', mimeType: 'image/png', data: btoa('pixels') },
];

test('an image is staged outside the project, and a notice says when agy did not view it', async () => {
  const { ask, sim, directory } = openRig();
  expect((await ask(message)).notices).toEqual([expect.stringContaining('without viewing')]);
  expect(readFileSync(/\S+\.png/.exec(sim.prompts()[0]?.text ?? '')?.[0] ?? '', 'utf8')).toBe('pixels');
  expect(readdirSync(directory)).toEqual([]);
});

test('an image that agy has viewed needs no notice', async () => {
  const { ask, start, sim, engine } = openRig();
  const { id = '' } = await ask('hello');
  // The path is known only once the message is written, so the simulator is held while it gets its script.
  const pid = sim.prompts()[0]?.pid ?? Number.NaN;
  process.kill(pid, 'SIGSTOP');
  const turn = start(message, { id });
  const folder = engine.conversations.stagedFolder(id);
  await expect.poll(() => readdirSync(folder), patiently).toHaveLength(1);
  sim.script({ rules: [{ when: 'look', steps: [{ read: join(folder, ...readdirSync(folder)) }, { say: 'A dot.' }] }] });
  process.kill(pid, 'SIGCONT');
  expect((await gather(turn)).notices).toEqual([]);
});

test.each([undefined, 'ignored'] as const)(
  "agy reads its own staged file unasked, and no other chat's, with hooks %s",
  async (hooks) => {
    const { ask, engine, sim } = openRig({ hooks });
    const theirs = engine.conversations.stage('another-chat', 'txt', 'their words');
    const { id = '' } = await ask('hello');
    const mine = engine.conversations.stage(id, 'txt', 'my words');
    sim.script({
      rules: [
        { when: 'theirs', steps: [{ read: theirs }, { sayResult: true }] },
        { when: '', steps: [{ read: mine }, { sayResult: true }] },
      ],
    });
    const own = await ask('mine', { id, verdict: denial });
    expect(own.text).toContain('my words');
    expect(own.asked).toEqual([]);
    expect((await ask('theirs', { id, verdict: denial })).steps).toMatchObject([{ status: 'failed' }]);
    expect(sim.starts('headless').flatMap(({ argv }) => argv)).not.toContain(dirname(dirname(mine)));
  },
);
