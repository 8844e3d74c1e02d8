// A turn lasts until agy's work is over, which can be long after its prompt has ended.
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { describe, expect, test } from 'vitest';
import { isAlive } from '../headless/rig.ts';
import { allow, leaveOpen, openChat, say, slow } from './watch.ts';

const server = { run: 'sleep 600', daemon: true, waitMs: 0 };

describe.each([
  ['with the hook', undefined],
  ['without the hook', 'ignored'],
] as const)('%s', (_, hooks) => {
  test('a slow command, the edit after it and the answer are one turn', async () => {
    const { play, sim, directory } = openChat({ hooks });
    const seen = play([slow('echo failing'), { write: 'fix.txt', content: 'x' }, { say: 'Fixed.' }]);
    expect((await seen.waiting()).text).toBe('… Waiting for "echo failing"');
    sim.open('go');
    const { outcome, text, steps, asked, jobs } = await seen.done;
    expect(outcome).toBe('done');
    expect(text).toMatch(/Fixed\.$/);
    expect(steps).toMatchObject([{ status: 'done', judged: true, output: expect.stringMatching(/^failing/) }, {}]);
    expect(asked.map(({ action }) => action.kind)).toEqual(['command', 'edit']);
    expect(jobs.map(({ status }) => status)).toEqual(['running', 'done']);
    expect(existsSync(join(directory, 'fix.txt'))).toBe(true);
    expect(sim.prompts()).toHaveLength(1);
  });

  test('a failure in the late answer fails the turn', async () => {
    const { play, sim } = openChat({ hooks });
    const seen = play([slow('true'), { fail: 'UNAVAILABLE (code 503): No capacity available' }]);
    await seen.waiting();
    sim.open('go');
    const { error, text } = await seen.done;
    expect(error?.kind).toBe('capacity');
    expect(text).not.toContain('⚠');
  });

  test("a detached subagent's steps are asked on its parent's turn, and its result is shown", async () => {
    const { play, sim } = openChat({ hooks });
    const steps = [{ gate: 'go' }, { run: 'echo hi' }, { say: 'Found it.' }];
    const seen = play([{ subagent: 'Look', role: 'Scout', detached: true, steps }, { say: 'All done.' }]);
    expect((await seen.waiting()).text).toBe('… Waiting for the subagent "Scout"');
    sim.open('go');
    const { text, asked, jobs } = await seen.done;
    expect(text).toMatch(/All done\.$/);
    expect(asked.filter(({ subagent }) => subagent)).toMatchObject([
      { subagent: 'Scout', action: { command: 'echo hi' } },
    ]);
    expect(jobs.map(({ step }) => step?.name)).toContain('run_command');
    expect(jobs.at(-1)).toMatchObject({ title: 'Scout', task: 'Look', status: 'done', result: 'Found it.' });
  });
});

test('a second run of the same slow command gets its own line', async () => {
  const { play, sim } = openChat();
  const seen = play([slow('echo tests', 'first'), slow('echo tests', 'second'), { say: 'Passed.' }]);
  const line = await seen.waiting();
  sim.open('first');
  expect(await seen.next('progress', (event) => event !== line && event.text.includes('Waiting'))).toEqual(line);
  sim.open('second');
  await seen.done;
});

test('a command that ends as the model says that it is waiting still gets its answer', async () => {
  const { play } = openChat({ timing: { firstText: 300 } });
  const { text } = await play([{ run: 'sleep 0.1', waitMs: 0 }, { say: 'Passed.' }]).done;
  expect(text).toMatch(/Passed\.$/);
});

test('so does one that the late answer has started', async () => {
  const { play, sim } = openChat({ timing: { firstText: 300 } });
  const seen = play([slow('true'), { run: 'sleep 0.1', waitMs: 0 }, { say: 'Passed.' }]);
  await seen.waiting();
  sim.open('go');
  expect((await seen.done).text).toMatch(/Passed\.$/);
});

test('the late answer counts in the usage, and each model call gives the context', async () => {
  const { play, sim } = openChat();
  const seen = play([slow('true'), { say: 'Passed.' }]);
  await seen.waiting();
  sim.open('go');
  const { usage } = await seen.done;
  const sizes = seen.all('context').map(({ tokens }) => tokens);
  expect(sizes).toHaveLength(3);
  expect(usage.input + usage.cacheRead + usage.output).toBe(sizes.reduce((sum, size) => sum + size));
});

test('Stop during the wait ends the command, and keeps the usage and the session', async () => {
  const { play, send, sim, engine } = openChat();
  const seen = play([{ run: 'sleep 600', waitMs: 0 }]);
  await seen.waiting();
  seen.turn.cancel();
  const { id, usage } = await seen.done;
  expect(usage.context).toBeGreaterThan(0);
  expect((await send('next', { id }).done).text).toBe('echo: next');
  expect(engine.jobs(id)).toEqual([]);
  expect(sim.starts('acp')).toHaveLength(1);
  await expect.poll(() => isAlive(sim.received('spawn')[0]?.commandPid ?? 0)).toBe(false);
});

test('a message during the wait gets through, and the command runs on without holding a turn', async () => {
  const { play, send, engine } = openChat();
  const seen = play([slow('true')]);
  await seen.waiting();
  seen.turn.steer?.(say('hello'));
  const { id, text } = await seen.done;
  expect(text).toContain('echo: hello');
  expect((await send('next', { id }).done).outcome).toBe('done');
  expect(engine.jobs(id)).toMatchObject([{ kind: 'command', status: 'running' }]);
});

test('a turn that is told to stop waiting ends as done, and kills nothing', async () => {
  const { play, engine } = openChat();
  const seen = play([slow('true')]);
  await seen.waiting();
  seen.turn.stopWaiting();
  const { id, outcome } = await seen.done;
  expect(outcome).toBe('done');
  expect(engine.jobs(id)).toHaveLength(1);
});

test('a server holds no turn open, and an answer after a command ends the turn beside it', async () => {
  const { play, sim, engine } = openChat();
  const seen = play([server, slow('true'), { say: 'Passed.' }]);
  await seen.waiting();
  sim.open('go');
  const { id, text } = await seen.done;
  expect(text).toMatch(/Passed\.$/);
  expect(engine.jobs(id)).toMatchObject([{ kind: 'server', title: 'sleep 600' }]);
});

test.each([
  ['ends well', { say: 'Serving.' }],
  ['fails', { fail: 'INVALID_ARGUMENT (code 400): no' }],
])('a server is not called unfinished when its turn %s', async (_, last) => {
  const seen = openChat().play([server, last]);
  await seen.done;
  expect(seen.all('step').map(({ step }) => step.status)).toEqual(['running']);
});

test('a server that has died with agy is called unfinished', async () => {
  const { steps } = await openChat().play([server, { say: 'Serving.' }, { crash: 1 }]).done;
  expect(steps[0]?.status).toBe('unfinished');
});

test('a server keeps its session while others are closed, until its job is stopped', async () => {
  const { play, send, sim, engine, requests } = openChat({}, { keepWarmMs: 0 });
  const { id } = await play([server, { say: 'Serving.' }]).done;
  const other = await send('hi').done;
  await sim.until((record) => record.type === 'request' && record.method === 'session/close');
  expect(requests('session/close').map(({ params }) => params.sessionId)).toEqual([other.id]);
  const counts: number[] = [];
  engine.events.on('change', () => counts.push(engine.jobs(id).length));
  await engine.stopJobs(id);
  expect(counts).toContain(0);
  await expect.poll(() => isAlive(sim.received('spawn')[0]?.commandPid ?? 0)).toBe(false);
});

test('a server does not lift the cap on idle sessions', async () => {
  const { play, send, sim, requests } = openChat();
  await play([server, { say: 'Serving.' }]).done;
  const oldest = await send('hi').done;
  for (let count = 0; count < 32; count++) await send('hi').done;
  await sim.until((record) => record.type === 'request' && record.method === 'session/close');
  expect(requests('session/close').map(({ params }) => params.sessionId)).toEqual([oldest.id]);
});

test('an answer that does not come is given up, and shown when it does', async () => {
  const { play, sim, overhear } = openChat({}, { idleTimeoutMs: 3000 });
  const { onAside, unprompted } = overhear();
  const seen = play([slow('true'), { gate: 'late' }, { say: 'At last.' }], allow, { onAside });
  await seen.waiting();
  sim.open('go');
  expect(await seen.done).toMatchObject({ outcome: 'done', notices: [expect.stringContaining('said nothing')] });
  sim.open('late');
  expect((await (await unprompted).done).text.trim()).toBe('At last.');
});

test("agy's death in a turn says there which jobs it ended", async () => {
  const { play, sim } = openChat();
  const seen = play([slow('true')]);
  await seen.waiting();
  for (const { pid } of sim.starts('acp')) process.kill(pid, 'SIGKILL');
  expect((await seen.done).notices).toContainEqual(expect.stringContaining('which ended "true"'));
});

test("a waiting turn leaves the limiter's slot to another", async () => {
  const { play, send } = openChat({}, { limits: { interactive: { concurrency: 1 } } });
  await play([slow('true')]).waiting();
  expect((await send('other').done).outcome).toBe('done');
});

describe('silence', () => {
  const idleTimeoutMs = 1500;

  test('is no failure while a subagent or a background command works', async () => {
    const { play, sim } = openChat({}, { idleTimeoutMs });
    const bySubagent = play([{ subagent: 'Look', steps: [{ gate: 'go' }, { say: 'Found.' }] }, { say: 'Done.' }]);
    await bySubagent.waiting();
    const byCommand = play([slow('true'), { say: 'Done.' }]);
    await byCommand.waiting();
    await sleep(idleTimeoutMs * 1.3);
    sim.open('go');
    expect((await bySubagent.done).notices).toEqual([]);
    expect((await byCommand.done).notices).toEqual([]);
  });

  test('after a read that never ends is a stall', async () => {
    const { play } = openChat({}, { idleTimeoutMs });
    const { notices } = await play([{ read: 'a.txt', unfinished: true }, { hang: true }]).done;
    expect(notices).toContainEqual(expect.stringContaining('agy was silent'));
  });
});

describe('a steering message', () => {
  test('waits for an open request to be answered', async () => {
    const { play, sim } = openChat({ hooks: 'ignored' });
    const seen = play([{ run: 'true' }, { say: 'Ran.' }], leaveOpen);
    const request = await seen.next('permission');
    seen.turn.steer?.(say('hello'));
    request.respond({ allow: true });
    expect(await seen.done).toMatchObject({ outcome: 'done', text: expect.stringContaining('echo: hello') });
    expect(sim.prompts()).toHaveLength(2);
  });

  test('that agy refuses is sent again', async () => {
    const { play, sim, requests } = openChat({ hooks: 'ignored' });
    const seen = play([{ say: 'Soon.' }, { gate: 'go' }, { run: 'true' }, { say: 'Ran.' }]);
    await seen.next('text');
    sim.open('go');
    // The thread is held, so that agy's request is on its way when the message is sent.
    Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 500);
    seen.turn.steer?.(say('hello'));
    expect(await seen.done).toMatchObject({ outcome: 'done', text: expect.stringContaining('echo: hello') });
    expect(sim.prompts().map(({ text }) => text)).toEqual(['play', 'hello']);
    expect(requests('session/prompt').length).toBeGreaterThan(1);
  });
});
