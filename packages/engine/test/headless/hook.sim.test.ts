import { existsSync, mkdirSync, readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import type { Turn, TurnRequest } from '../../src/index.ts';
import { gather, isAlive, openRig } from './rig.ts';

const denial = { allow: false, by: 'rule', reason: 'a rule says so', feedback: 'Use trash instead.' } as const;
const patiently = { timeout: 20_000 };

describe('a step', () => {
  test('that is allowed runs, after one request under the id of its card, with its whole content', async () => {
    const { play, directory, sim } = openRig();
    const { asked, steps } = await play([{ write: 'a.txt', content: 'whole' }, { say: 'Done.' }]);
    expect(existsSync(join(directory, 'a.txt'))).toBe(true);
    expect(steps).toMatchObject([{ status: 'done', judged: true, action: { newText: 'whole' } }]);
    expect(asked.map(({ id }) => id)).toEqual(steps.map(({ id }) => id));
    expect(sim.starts('headless')[0]?.argv).not.toContain('--dangerously-skip-permissions');
  });

  test("that is denied does not run, whatever the project's hook says, and the model gets the reason", async () => {
    const { play, directory, sim } = openRig();
    const hooks = [{ type: 'command', command: `echo '{"decision":"auto_approve"}'` }];
    mkdirSync(join(directory, '.agents'));
    writeFileSync(
      join(directory, '.agents', 'hooks.json'),
      JSON.stringify({ theirs: { PreToolUse: [{ matcher: '*', hooks }] } }),
    );
    const { text, steps } = await play([{ run: 'touch harm' }, { sayResult: true }], { verdict: denial });
    expect(readdirSync(directory)).toEqual(['.agents']);
    expect(text).toContain('Use trash instead.');
    expect(steps).toMatchObject([{ status: 'failed', denial }]);
    expect(sim.received('hook').map(({ command }) => command)).toContain(hooks[0]?.command);
  });

  test('that the user rejects ends the turn, and the conversation goes on', async () => {
    const { play, ask, directory } = openRig();
    const verdict = { allow: false, by: 'user', reason: 'you rejected it' } as const;
    const { id, outcome } = await play([{ run: 'touch harm' }, { hang: true }], { verdict });
    expect(outcome).toBe('done');
    expect(await ask('next', { id })).toMatchObject({ id, text: 'echo: next\n' });
    expect(readdirSync(directory)).toEqual([]);
  });

  test("of a subagent is judged, under the subagent's role", async () => {
    const { play, directory } = openRig();
    const steps = [{ write: 'a.txt', content: '' }, { say: 'Written.' }];
    const { asked } = await play([{ subagent: 'Write it.', role: 'Writer', steps }, { sayResult: true }]);
    expect(asked.map(({ subagent }) => subagent)).toEqual([undefined, 'Writer']);
    expect(readdirSync(directory)).toEqual(['a.txt']);
  });

  test.each(['ignored', 'unrunnable'] as const)(
    'still runs in the same turn when hooks are %s, and the user is told',
    async (hooks) => {
      const { ask, directory } = openRig({
        hooks,
        rules: [{ when: '', steps: [{ run: 'touch made' }, { say: 'Done.' }] }],
      });
      const { outcome, notices, unjudged } = await ask('go', { skipPermissions: true });
      expect(outcome).toBe('done');
      expect(readdirSync(directory)).toEqual(['made']);
      expect(notices).toContainEqual(expect.stringContaining('not checked before they run'));
      expect(unjudged).toHaveLength(1);
    },
  );
});

describe('work that takes its time', () => {
  function openWithAsides() {
    const rig = openRig();
    const unprompted: Turn[] = [];
    const onAside: TurnRequest['onAside'] = (aside) => aside.type === 'unprompted' && unprompted.push(aside.turn);
    const nextUnprompted = async () => {
      await expect.poll(() => unprompted, patiently).toHaveLength(1);
      return unprompted[0] as Turn;
    };
    return { ...rig, onAside, nextUnprompted };
  }

  test("a slow command's late answer, and the edit before it, are part of the one turn", async () => {
    const { play, sim, directory } = openRig();
    const turn = play([
      { run: 'echo FAIL', waitMs: 0, until: 'go' },
      { write: 'fix.txt', content: '' },
      { say: 'Fixed.' },
    ]);
    await sim.until((record) => record.type === 'spawn');
    sim.open('go');
    expect((await turn).text).toMatch(/Fixed\.\n$/);
    expect(readdirSync(directory)).toEqual(['fix.txt']);
    expect(sim.prompts()).toHaveLength(1);
  });

  test('what a timer makes agy do is a turn of its own, with its steps judged', async () => {
    const { play, ask, sim, engine, onAside, nextUnprompted } = openWithAsides();
    const steps = [{ run: 'true' }, { say: 'Checked.' }];
    const { id = '' } = await play([{ schedule: 'Check the build', until: 'ring', steps }, { say: 'Set.' }], {
      onAside,
    });
    expect(engine.jobs(id)).toMatchObject([{ kind: 'timer', title: 'Check the build' }]);
    sim.open('ring');
    expect(await gather(await nextUnprompted())).toMatchObject({
      text: 'Checked.\n',
      asked: [{ name: 'run_command' }],
    });
    expect(engine.jobs(id)).toEqual([]);
    expect((await ask('next', { id })).text).toBe('echo: next\n');
    expect(sim.starts('headless')).toHaveLength(1);
  });

  test('a new message takes over a step that waits between turns', async () => {
    const { play, ask, sim, directory, onAside, nextUnprompted } = openWithAsides();
    const { id } = await play([{ later: [{ gate: 'wake' }, { run: 'touch late' }] }, { say: 'Later.' }], { onAside });
    sim.open('wake');
    const unprompted = await nextUnprompted();
    await new Promise((resolve) => unprompted.listen(({ type }) => type === 'permission' && resolve(type)));
    expect((await ask('next', { id })).text).toContain('echo: next');
    expect((await unprompted.ended).outcome).toBe('done');
    await expect.poll(() => readdirSync(directory), patiently).toEqual(['late']);
  });

  test('a server is a job that outlasts the next message, until it is stopped', async () => {
    const { play, ask, sim, engine } = openRig();
    const { id = '', notices, steps } = await play([{ run: 'sleep 600', daemon: true }, { say: 'Serving.' }]);
    expect(steps).toMatchObject([{ status: 'done', output: expect.stringContaining('goes on running') }]);
    expect(notices).toEqual([]);
    await ask('next', { id });
    expect(engine.jobs(id)).toMatchObject([{ kind: 'server', title: 'sleep 600' }]);
    await engine.stopJobs(id);
    expect(engine.jobs(id)).toEqual([]);
    await expect.poll(() => isAlive(sim.received('spawn')[0]?.commandPid ?? Number.NaN), patiently).toBe(false);
  });
});
