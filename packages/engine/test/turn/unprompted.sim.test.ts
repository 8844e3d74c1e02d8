// What agy says and does between turns.
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import type { Step } from '@opencode-agy/agy-sim';
import { expect, test } from 'vitest';
import { allow, leaveOpen, openChat, say, slow } from './watch.ts';

const timer = (...steps: Step[]): Step[] => [{ schedule: 'Check', until: 'go', steps }, { say: 'Set.' }];
const write = { write: 'a.txt', content: 'x' };

test.each([undefined, 'ignored'] as const)('a timer wakes agy into a turn of its own (hooks: %s)', async (hooks) => {
  const { play, overhear, sim, engine } = openChat({ hooks });
  const { onAside, unprompted } = overhear();
  const { id } = await play(timer(write, { say: 'Checked.' }), allow, { onAside }).done;
  expect(engine.jobs(id)).toMatchObject([{ kind: 'timer', title: 'Check' }]);
  sim.open('go');
  expect(await (await unprompted).done).toMatchObject({
    id,
    outcome: 'done',
    text: expect.stringContaining('Checked.'),
    steps: [{ status: 'done', judged: true }],
  });
  expect(engine.jobs(id)).toEqual([]);
});

test('its usage is its own', async () => {
  const { play, overhear, sim } = openChat();
  const { onAside, unprompted } = overhear();
  await play(timer({ say: 'Checked.' }), allow, { onAside }).done;
  sim.open('go');
  const { usage } = await (await unprompted).done;
  expect(usage.input + usage.cacheRead + usage.output).toBe(usage.context);
});

test('with nobody listening, its steps are denied', async () => {
  const { play, sim, directory } = openChat();
  await play(timer(write)).done;
  sim.open('go');
  await sim.until((record) => record.type === 'request' && record.method === 'session/cancel');
  expect(existsSync(join(directory, 'a.txt'))).toBe(false);
});

test('a command that no turn waits for gives its output and its answer when it ends', async () => {
  const { play, overhear, sim } = openChat();
  const { onAside, unprompted } = overhear();
  const seen = play([slow('echo late'), { say: 'It passed.' }], allow, { onAside });
  await seen.waiting();
  seen.turn.steer?.(say('hello'));
  await seen.done;
  sim.open('go');
  expect(await (await unprompted).done).toMatchObject({
    text: expect.stringContaining('It passed.'),
    steps: [{ judged: true, output: expect.stringMatching(/^late/) }],
    unjudged: [],
  });
});

test.each([undefined, 'ignored'] as const)(
  'a new turn takes over, with the open request (hooks: %s)',
  async (hooks) => {
    const { play, send, overhear, sim, directory } = openChat({ hooks });
    const { onAside, unprompted } = overhear(leaveOpen);
    const { id } = await play(timer(write, { say: 'Checked.' }), allow, { onAside }).done;
    sim.open('go');
    const first = await unprompted;
    const request = await first.next('permission');
    const next = await send('hello', { id }).done;
    expect(await first.done).toMatchObject({ outcome: 'done', steps: [] });
    expect(request.signal.aborted).toBe(true);
    expect(next.steps).toMatchObject([{ id: request.step.id, status: 'done', judged: true }]);
    expect(next.text).toContain('echo: hello');
    expect(existsSync(join(directory, 'a.txt'))).toBe(true);
  },
);

test('stopping the jobs starts no turn', async () => {
  const { play, send, engine } = openChat();
  const asides: string[] = [];
  const onAside = ({ type }: { type: string }) => asides.push(type);
  const { id } = await play([{ run: 'sleep 600', daemon: true, waitMs: 0 }, { say: 'Up.' }], allow, { onAside }).done;
  await engine.stopJobs(id);
  expect((await send('next', { id }).done).steps).toEqual([]);
  expect(asides).not.toContain('unprompted');
});

test("agy's death between turns says which jobs it ended", async () => {
  const { play, sim, engine } = openChat();
  const notices: string[] = [];
  const { id } = await play(timer(), allow, { onAside: (aside) => aside.type === 'notice' && notices.push(aside.text) })
    .done;
  for (const { pid } of sim.starts('acp')) process.kill(pid, 'SIGKILL');
  await expect.poll(() => notices, { timeout: 10_000 }).toEqual([expect.stringContaining('ended "Check"')]);
  expect(engine.jobs(id)).toEqual([]);
});

test('a turn that takes over waits for its own jobs, though the one before was told not to', async () => {
  const { play, send, overhear, sim } = openChat();
  const { onAside, unprompted } = overhear(leaveOpen);
  const { id } = await play(timer(write), allow, { onAside }).done;
  sim.open('go');
  const first = await unprompted;
  await first.next('permission');
  first.turn.stopWaiting();
  const next = play([{ subagent: 'Look', detached: true, steps: [{ gate: 'look' }] }, { say: 'Found.' }], allow, {
    id,
  });
  await next.waiting();
  // agy replies to the prompt right after its Stop hook, so before it has played another chat's turn.
  await sim.until(() => sim.received('idle').length >= 2);
  await send('hello').done;
  sim.open('look');
  expect((await next.done).text).toMatch(/Found\.$/);
});
