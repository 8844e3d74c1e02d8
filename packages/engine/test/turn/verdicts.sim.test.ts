// Each step gets one verdict, before it runs.
import { existsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { allow, type Decide, leaveOpen, openChat, rejection, say, slow } from './watch.ts';

const touch = { run: 'touch made' };
const withFeedback = { ...rejection, feedback: 'Use trash instead.' };
const rejectTouch: Decide = ({ action }) =>
  action.kind === 'command' && action.command === touch.run ? rejection : { allow: true };

describe.each(['acp', 'headless'] as const)('at the hook, over %s', (transport) => {
  const open = () => openChat({}, { transport });
  const request = { skipPermissions: true };

  test('each step is asked once, and bookkeeping never', async () => {
    const { play, directory } = open();
    writeFileSync(join(directory, 'a.txt'), 'a');
    const checklist = { checklist: [{ title: 'Look', status: 'pending' as const }] };
    const script = [{ read: 'a.txt' }, checklist, touch, { search: 'agy' }, { say: 'ok' }];
    const { asked, unjudged, notices } = await play(script, allow, request).done;
    expect(asked.map(({ action }) => action.kind)).toEqual(['read', 'command', 'web-search']);
    expect(unjudged).toEqual([]);
    expect(notices).toEqual([]);
  });

  test("feedback is the step's result, with no second prompt", async () => {
    const { play, sim, directory } = open();
    const { text, steps } = await play([touch, { sayResult: true }], () => withFeedback, request).done;
    expect(text).toContain('Use trash instead.');
    expect(steps).toMatchObject([{ status: 'failed', judged: true, denial: withFeedback }]);
    expect(sim.prompts()).toHaveLength(1);
    expect(existsSync(join(directory, 'made'))).toBe(false);
  });

  test('a plain rejection ends the turn as done', async () => {
    const { play, directory } = open();
    const { outcome, steps } = await play([touch, { hang: true }], () => rejection, request).done;
    expect(outcome).toBe('done');
    expect(steps).toMatchObject([{ status: 'failed', denial: rejection }]);
    expect(existsSync(join(directory, 'made'))).toBe(false);
  });

  test('Stop releases a waiting hook', async () => {
    const { play, send, directory } = open();
    const seen = play([touch], leaveOpen, request);
    const { signal } = await seen.next('permission');
    seen.turn.cancel();
    const { id } = await seen.done;
    expect((await send('next', { id }).done).outcome).toBe('done');
    expect(signal.aborted).toBe(true);
    expect(existsSync(join(directory, 'made'))).toBe(false);
  });
});

test('a plain rejection lets the model say no more', async () => {
  const { play } = openChat();
  for (let round = 0; round < 5; round++)
    expect((await play([touch, { say: 'More.' }], () => rejection).done).text).toBe('');
});

test('a rejection spares a server, and denies the later steps unasked', async () => {
  const { play, engine, directory } = openChat();
  const script = [
    { run: 'sleep 600', daemon: true, waitMs: 0 },
    touch,
    { write: 'b.txt', content: 'x' },
    { say: 'Oh.' },
  ];
  const { id, asked } = await play(script, rejectTouch).done;
  expect(asked).toHaveLength(2);
  expect(existsSync(join(directory, 'b.txt'))).toBe(false);
  expect(engine.jobs(id)).toHaveLength(1);
});

test('a rejection ends a turn that was to wait for a command, which runs on', async () => {
  const { play, engine } = openChat();
  const server = { run: 'sleep 600', daemon: true, waitMs: 0 };
  const { id, outcome } = await play([server, { parallel: [{ run: 'sleep 601', waitMs: 0 }, touch] }], rejectTouch)
    .done;
  expect(outcome).toBe('done');
  expect(engine.jobs(id)).toMatchObject([{ kind: 'server' }, { kind: 'command' }]);
});

test("a rejection takes back another subagent's open request", async () => {
  const { play, directory } = openChat();
  const children = ['A', 'B'].map((role) => ({ subagent: 'Make it', role, steps: [touch, { say: 'Oh.' }] }));
  const seen = play([{ parallel: children }, { say: 'Done.' }], ({ subagent }) =>
    subagent ? undefined : { allow: true },
  );
  const requestOf = (role: string) => seen.next('permission', ({ step }) => step.subagent === role);
  const [first, second] = await Promise.all([requestOf('A'), requestOf('B')]);
  first.respond(rejection);
  expect((await seen.done).outcome).toBe('done');
  expect(second.signal.aborted).toBe(true);
  expect(existsSync(join(directory, 'made'))).toBe(false);
});

test.each(['before', 'after'])('a message sent just %s a rejection is answered', async (order) => {
  const { play } = openChat();
  const seen = play([touch], leaveOpen);
  const { respond } = await seen.next('permission');
  const moves = [() => seen.turn.steer?.(say('hello')), () => respond(rejection)];
  for (const move of order === 'before' ? moves : moves.toReversed()) move();
  expect(await seen.done).toMatchObject({ outcome: 'done', text: expect.stringContaining('echo: hello') });
});

test('after a steering message has been read, a rejection holds again', async () => {
  const { play, sim } = openChat();
  const seen = play([slow('true')], rejectTouch);
  await seen.waiting();
  sim.script({ rules: [{ when: 'hello', steps: [touch, { write: 'b.txt', content: 'x' }, { say: 'Oh.' }] }] });
  seen.turn.steer?.(say('hello'));
  expect((await seen.done).steps).toMatchObject([{ denial: rejection }, { denial: rejection }]);
});

test('a path of absurd depth fails no other chat', async () => {
  const { play, send, sim } = openChat();
  await play([{ read: 'a/'.repeat(45_000), verbatim: true }, { say: 'ok' }]).done;
  expect((await send('next').done).outcome).toBe('done');
  expect(sim.starts('acp')).toHaveLength(1);
});

test("a write to the hook's folder is denied unasked", async () => {
  const { play, send, sim } = openChat();
  await send('hi').done;
  const { argv = [] } = sim.starts('acp')[0] ?? {};
  const write = join(argv[argv.indexOf('--add-dir') + 1] ?? '', '.agents', 'hooks.json');
  const { asked, steps } = await play([{ write, content: '{}' }, { say: 'Oh.' }]).done;
  expect(asked).toEqual([]);
  expect(steps).toMatchObject([{ status: 'failed', denial: { by: 'rule' } }]);
});

test("an old agy does not hang on a subagent's allowed step, and the user is told to update", async () => {
  const { play, directory } = openChat({ version: '1.5.15' });
  const { notices } = await play([{ subagent: 'Make it', steps: [touch, { say: 'Made.' }] }, { say: 'Done.' }]).done;
  expect(existsSync(join(directory, 'made'))).toBe(true);
  expect(notices).toEqual([expect.stringContaining('agy update')]);
});

test("rejecting a subagent's step ends the turn and the subagent", async () => {
  const { play, engine } = openChat();
  const { id, outcome } = await play([{ subagent: 'Make it', steps: [touch, { hang: true }] }], rejectTouch).done;
  expect(outcome).toBe('done');
  expect(engine.jobs(id)).toEqual([]);
});

describe('without the hook', () => {
  test("feedback is a second prompt, in the user's words", async () => {
    const { play, sim } = openChat({ hooks: 'ignored' });
    await play([touch], () => withFeedback).done;
    expect(sim.prompts()[1]?.text).toContain('Use trash instead.');
    expect(sim.prompts()[1]?.text).not.toContain('another way');
  });

  test('the user is told once, and an unasked step is reported', async () => {
    const { play } = openChat({ hooks: 'ignored', asks: 'nothing' });
    const { notices, unjudged } = await play([touch, { say: 'ok' }]).done;
    expect(notices).toEqual([expect.stringContaining('not checked before they run')]);
    expect(unjudged).toMatchObject([{ action: { command: touch.run } }]);
  });

  test('an unasked step is reported while it still runs', async () => {
    const { play } = openChat({ hooks: 'ignored', asks: 'nothing' });
    expect((await play([{ run: 'sleep 600' }]).next('unjudged')).step.status).toBe('running');
  });

  test('a request that waits for a reader is not reported', async () => {
    const { play, start, sim } = openChat({ hooks: 'ignored' });
    sim.script({ rules: [{ when: 'first', steps: [touch, { say: 'ok' }] }] });
    const unread = start('first');
    await sim.until((record) => record.type === 'prompt');
    // This one takes longer than the time in which a step has to be asked.
    await play([{ run: 'sleep 600', asks: false }]).next('unjudged');
    expect((await unread.take()).map(({ type }) => type)).not.toContain('unjudged');
  });

  test('a step that failed because agy cannot run the hook is made again', async () => {
    const rules = [{ when: '', steps: [touch, { say: 'ok' }] }];
    const { send, directory } = openChat({ hooks: 'unrunnable', rules });
    const { outcome, notices, unjudged } = await send('hi').done;
    expect(outcome).toBe('done');
    expect(existsSync(join(directory, 'made'))).toBe(true);
    expect(notices).toEqual([expect.stringContaining('not checked before they run')]);
    expect(unjudged).toEqual([]);
  });
});
