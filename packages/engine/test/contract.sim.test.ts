// What a caller of the engine can rely on, whichever transport is underneath.
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Scenario } from '@opencode-agy/agy-sim';
import { describe, expect, test } from 'vitest';
import { isAlive, openRig } from './headless/rig.ts';
import { watch } from './turn/watch.ts';

const patiently = { timeout: 20_000 };

describe.each(['acp', 'headless'] as const)('the %s transport', (transport) => {
  const open = (scenario?: Scenario) => openRig(scenario, { transport });

  test('keeps a conversation on one process, and gives another chat its own conversation', async () => {
    const { ask, sim } = open();
    const first = await ask('one');
    const second = await ask('two', { id: first.id });
    expect(second.text.trim()).toBe('echo: two');
    expect(second.id).toBe(first.id);
    expect(sim.starts(transport)).toHaveLength(1);
    expect((await ask('three')).id).not.toBe(first.id);
    expect(sim.prompts().map(({ remembered }) => remembered)).toEqual([0, 1, 0]);
  });

  test('reports steps in the same terms', async () => {
    const { play, directory } = open();
    writeFileSync(join(directory, 'a.txt'), 'old');
    const script = [
      { read: 'a.txt' },
      { edit: 'a.txt', from: 'old', to: 'new' },
      { run: 'echo out; exit 3' },
      { say: 'ok' },
    ];
    const { steps, outcome } = await play(script, { skipPermissions: true });
    expect(outcome).toBe('done');
    expect(steps).toMatchObject([
      { status: 'done', action: { kind: 'read', path: join(directory, 'a.txt') } },
      { status: 'done', action: { kind: 'edit', path: join(directory, 'a.txt') } },
      { action: { kind: 'command', command: 'echo out; exit 3' }, exitCode: 3, output: expect.stringMatching(/^out/) },
    ]);
    expect(readFileSync(join(directory, 'a.txt'), 'utf8')).toBe('new');
  });

  test('counts the usage of each turn by itself', async () => {
    const { ask, play } = open();
    const { id } = await ask('first');
    const { usage } = await play([{ usage: { input: 100, cached: 900, output: 7, thinking: 2 } }, { say: 'ok' }], {
      id,
    });
    expect(usage).toMatchObject({ input: 100, cacheRead: 900, output: 7, thinking: 2, context: 1007 });
  });

  test('switches the model and the mode within a conversation', async () => {
    const { ask, sim } = open();
    const { id } = await ask('one', { model: 'gemini-3.8-flash' });
    await ask('two', { id, model: 'gemini-3.8-flash-low', mode: 'plan' });
    expect(sim.prompts()).toMatchObject([
      { model: 'gemini-3.8-flash-high', mode: 'default' },
      { model: 'gemini-3.8-flash-low', mode: 'plan', conversationId: id, remembered: 1 },
    ]);
  });

  test('Stop ends the command and keeps the conversation', async () => {
    const { start, ask, sim } = open({ rules: [{ when: 'build', steps: [{ run: 'sleep 600' }] }] });
    const turn = start('build', { skipPermissions: true });
    const seen = watch(turn);
    const { commandPid } = await sim.until((record) => record.type === 'spawn');
    await seen.next('step');
    turn.cancel();
    const { id, outcome, steps } = await seen.done;
    expect(outcome).toBe('cancelled');
    expect(steps).toMatchObject([{ status: 'unfinished' }]);
    expect(await ask('next', { id })).toMatchObject({ outcome: 'done', id });
    await expect.poll(() => isAlive(commandPid), patiently).toBe(false);
  });

  test('after a crash, asks agy to go on and never sends the message again', async () => {
    const { play, sim } = open();
    const { outcome, id } = await play([{ say: 'half' }, { crash: 1 }]);
    expect(outcome).toBe('done');
    expect(sim.prompts()).toMatchObject([
      { text: 'play' },
      { text: expect.stringContaining('Go on'), conversationId: id },
    ]);
  });

  test.each([
    ['quota', 'Individual quota reached. Resets in 3h39m18s.'],
    ['capacity', 'UNAVAILABLE (code 503): No capacity available'],
  ])('reports a %s failure by its kind, once', async (kind, fail) => {
    const { play, sim } = open();
    expect(await play([{ fail }])).toMatchObject({ outcome: 'failed', error: { kind }, text: '' });
    expect(sim.prompts()).toHaveLength(1);
  });

  test('says when agy is signed out, and opens no browser', async () => {
    const { ask, sim } = open({ signedOut: true });
    expect((await ask('hi')).error?.kind).toBe('signed-out');
    expect(sim.received('browser')).toEqual([]);
  });

  test('starts a new conversation for one that is lost, unless that one is required', async () => {
    const { ask } = open();
    const plan = () => ({ resume: { id: 'gone', required: true }, compose: () => [] });
    expect((await ask('', { plan })).error?.kind).toBe('conversation-lost');
    expect(await ask('hi', { id: 'gone' })).toMatchObject({ outcome: 'done', id: expect.not.stringMatching('gone') });
  });

  test.each(['default', 'plan'] as const)('a leading slash is only text in %s mode', async (mode) => {
    const { ask, sim } = open();
    expect((await ask('/model is a folder', { mode })).outcome).toBe('done');
    expect(sim.prompts()[0]?.text).toContain('/model is a folder');
  });

  test('the first turn takes the process that was warmed, and closing ends it', async () => {
    const { engine, ask, sim, directory } = open();
    const warm: boolean[] = [];
    engine.events.on('change', () => warm.push(engine.isWarm('default')));
    const prewarm = () => engine.prewarm({ account: 'default', reason: 'test' }, { directory, mode: 'default' });
    await prewarm();
    await prewarm();
    expect((await ask('hi')).outcome).toBe('done');
    await engine.close();
    expect(sim.starts(transport).map(({ pid }) => isAlive(pid))).toEqual([false]);
    await expect.poll(() => warm).toEqual([true, false]);
  });
});
