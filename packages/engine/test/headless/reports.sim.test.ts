// Faults that users of other bridges have reported, each replayed against the headless transport.
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { gather, isAlive, openRig } from './rig.ts';

const quota = 'RESOURCE_EXHAUSTED (code 429): Individual quota reached. Resets in 2h39m52s.';
const update = (step_update: object) => ({ raw: JSON.stringify({ event: 'step_update', step_update }) });
const patiently = { timeout: 20_000 };

describe('outcomes', () => {
  test.each(['1.1.20', '1.5.18'])(
    'without the hook, a tool that agy denies is an error that names it and the fix, on %s',
    async (version) => {
      const { play, ask, sim } = openRig({ version, hooks: 'ignored' });
      const denied = await play([{ run: 'make all' }]);
      expect(denied.error).toMatchObject({ kind: 'forbidden', isTransient: false });
      expect(denied.error?.message).toMatch(/run_command \(make all\).*Use ACP.*"permissions"/);
      expect(denied.steps).toMatchObject([{ status: 'failed', judged: true }]);
      expect(await ask('next', { id: denied.id })).toMatchObject({ outcome: 'done', id: denied.id });
      expect(sim.starts('headless')).toHaveLength(1);
    },
  );

  test('a complete answer labelled ERROR is delivered with a notice, even after an earlier denial', async () => {
    const { play, sim } = openRig({ version: '1.3.2' });
    const { id } = await play([{ run: 'make' }]);
    const late = { tool_name: 'read_file', tool_info: { error: { message: 'no such file' } } };
    const turn = await play(
      [
        update({ step_index: 90, state: 'DONE', step_type: 'agent_response', text_delta: 'All done.\n' }),
        update({ step_index: 91, state: 'ERROR', step_type: 'tool', ...late }),
        {
          raw: JSON.stringify({
            event: 'result',
            result: {
              status: 'ERROR',
              response: 'All done.\n',
              error: 'late',
              denied_actions: [{ action: 'command' }],
            },
          }),
        },
        { hang: true },
      ],
      { id },
    );
    expect(turn).toMatchObject({ outcome: 'done', text: 'All done.\n', notices: [expect.stringContaining('late')] });
    expect(sim.prompts()).toHaveLength(2);
  });

  test('an old error on later good turns is ignored', async () => {
    const { play, ask } = openRig({ version: '1.3.2' });
    const { id, error } = await play([{ fail: 'Error 400, Message: Request contains an invalid argument.' }]);
    expect(error?.message).toContain('invalid argument');
    for (const word of ['a', 'b'])
      expect(await ask(word, { id })).toMatchObject({ outcome: 'done', text: `echo: ${word}\n`, notices: [] });
  });

  test('an old quota error on an empty turn does not close the quota', async () => {
    const { play, ask } = openRig();
    const { id } = await ask('first');
    expect((await play([{ result: { status: 'ERROR', error: quota } }], { id })).error?.kind).toBe('failed');
    expect((await ask('again', { id })).outcome).toBe('done');
  });

  test('a preamble is no proof of success, and stays visible', async () => {
    const result = { status: 'ERROR', response: '', error: 'database disk image is malformed' };
    const turn = await openRig().play([{ say: 'Let me look.' }, { result }]);
    expect(turn).toMatchObject({ outcome: 'failed', text: 'Let me look.\n' });
    expect(turn.error?.message).toContain('malformed');
  });

  test('an empty SUCCESS is a failure', async () => {
    expect((await openRig().play([])).error?.message).toContain('no answer and no error');
  });

  test('a spent quota behind a print timeout is a quota error with its reset time, and is not retried', async () => {
    const { play, sim } = openRig();
    const stderr = '[agy] print timeout after 23s with turn in progress';
    const { error } = await play([{ stderr }, { result: { status: 'ERROR', error: quota } }]);
    expect(error?.kind).toBe('quota');
    expect(error?.resetsAt).toBeGreaterThan(Date.now() + 2.6 * 3_600_000);
    expect(sim.prompts()).toHaveLength(1);
  });

  test("a refusal that is only in agy's log is found there, and the log is not kept", async () => {
    const { play, sim, stateDir } = openRig();
    const log = 'agent executor error: FAILED_PRECONDITION (code 400): User location is not supported for the API use.';
    expect((await play([{ log }, { crash: 0 }])).error?.kind).toBe('region');
    expect(sim.prompts()).toHaveLength(1);
    expect(readdirSync(join(stateDir, 'agy-logs'))).toEqual([]);
  });

  test('a stalled login gets one new process, and its link stays out of the logs', async () => {
    const { ask, sim, stateDir } = openRig({ startFaults: ['login-stall'] });
    expect((await ask('hi')).text).toBe('echo: hi\n');
    expect(sim.starts('headless')).toHaveLength(2);
    const logs = readdirSync(join(stateDir, 'logs')).map((name) => readFileSync(join(stateDir, 'logs', name), 'utf8'));
    expect(logs.join()).toContain('Authentication required');
    expect(logs.join()).not.toContain('https://');
  });

  test("a network fault is no lost login, and the model's words are no error", async () => {
    const { play } = openRig();
    const fail = 'authentication failed: Post "https://oauth2.googleapis.com/token": dial tcp: i/o timeout';
    expect((await play([{ fail }])).error?.kind).toBe('network');
    expect((await play([{ say: quota }])).outcome).toBe('done');
  });
});

describe('processes', () => {
  test('the turn ends at its result, though the process never exits', async () => {
    const { ask, sim } = openRig({ neverExits: true, ignoreSigterm: true }, { keepWarmMs: 0, terminationGraceMs: 100 });
    expect((await ask('hi')).outcome).toBe('done');
    await expect.poll(() => isAlive(sim.starts('headless')[0]?.pid ?? 0), patiently).toBe(false);
  });

  test('an exit is noticed while a child holds the pipe', async () => {
    const turn = await openRig().play([{ say: 'a' }, { crash: 1, holdPipeMs: 120_000 }]);
    expect(turn.notices).toEqual([expect.stringContaining('stopped unexpectedly')]);
  });

  test('a finished answer stands when agy exits without a result', async () => {
    const answer = update({ step_index: 9, state: 'DONE', step_type: 'agent_response', text_delta: 'Whole.' });
    expect(await openRig().play([answer, { crash: 0 }])).toMatchObject({
      outcome: 'done',
      text: 'Whole.',
      notices: [],
    });
  });

  test('the idle limit is lifted while a tool runs, and stderr is no sign of life', async () => {
    const { play, engine, ask } = openRig();
    const { id } = await ask('warm', { skipPermissions: true });
    engine.config.idleTimeoutMs = 500;
    expect((await play([{ run: 'sleep 1' }, { say: 'built' }], { id, skipPermissions: true })).notices).toEqual([]);
    const chatter = { repeat: 200, steps: [{ stderr: 'retrying' }, { wait: 50 }] };
    expect((await play([chatter], { id, skipPermissions: true })).notices[0]).toContain('silent');
  });

  test('Stop ends a command in its own process group, though agy ignores the signal', async () => {
    const rules = [{ when: '', steps: [{ run: 'sleep 600' }] }];
    const { start, sim } = openRig({ ignoreSigterm: true, rules }, { terminationGraceMs: 100 });
    const turn = start('build');
    void gather(turn);
    const { commandPid, pid } = await sim.until((record) => record.type === 'spawn');
    turn.cancel();
    await expect.poll(() => [pid, commandPid].filter(isAlive), patiently).toEqual([]);
  });

  test('a step that is left running is shown as unfinished, and its process is not used again', async () => {
    const { play, ask, sim } = openRig();
    const request = { skipPermissions: true };
    const first = await play([{ run: 'true', unfinished: true }, { say: 'Started.' }, { crashOnInput: 1 }], request);
    expect(first).toMatchObject({ outcome: 'done', steps: [{ status: 'unfinished' }] });
    expect(first.notices).toEqual([expect.stringContaining('still running')]);
    expect(await ask('next', { ...request, id: first.id })).toMatchObject({ text: 'echo: next\n', id: first.id });
    expect(sim.starts('headless')).toHaveLength(2);
  });

  test('a message that agy died on is sent again, and not replaced by "go on"', async () => {
    const { play, ask, sim } = openRig();
    const { id } = await play([{ say: 'Fine.' }, { crashOnInput: 1 }]);
    expect((await ask('next', { id })).text).toBe('echo: next\n');
    expect(sim.prompts().map(({ text }) => text)).toEqual(['play', 'next']);
  });

  test('a quick failure frees the conversation for the next try', async () => {
    const { ask } = openRig({ startFaults: ['exit', 'exit'] });
    expect((await ask('hi')).error?.kind).toBe('crash');
    expect((await ask('hi')).outcome).toBe('done');
  });
});

describe('conversation and input', () => {
  test('an unknown id is noticed before the message is sent, and the new conversation is used', async () => {
    const { start, sim } = openRig();
    const compose = ({ isNew }: { isNew: boolean }) => [{ type: 'text' as const, text: isNew ? 'history' : 'delta' }];
    const turn = await gather(start('', { plan: () => ({ resume: { id: 'gone' }, compose }) }));
    expect(sim.prompts()).toMatchObject([{ text: 'history', conversationId: turn.id }]);
    expect(sim.starts('headless')).toHaveLength(1);
  });

  test('plan mode and compaction never skip permissions', async () => {
    const { ask, sim } = openRig();
    const { id } = await ask('summarise', { mode: 'plan', skipPermissions: true });
    expect((await ask('/compact', { id, command: true, skipPermissions: true })).outcome).toBe('done');
    expect(sim.prompts()[0]?.mode).toBe('plan');
    expect(sim.received('command')).toMatchObject([{ name: 'compact' }]);
    expect(sim.starts('headless').flatMap(({ argv }) => argv)).not.toContain('--dangerously-skip-permissions');
  });

  test('a large prompt goes through stdin', async () => {
    const { ask, sim } = openRig();
    const text = 'x'.repeat(150_000);
    await ask(text);
    expect(sim.prompts()[0]?.text).toBe(text);
    expect(sim.starts('headless')[0]?.argv.join().length).toBeLessThan(1000);
  });

  test('instructions never push the question past the cut', async () => {
    const { ask, sim } = openRig();
    await ask(`${'語'.repeat(59_000)} question?`, { instructions: 'Be brief. '.repeat(3000) });
    const heard = sim.prompts()[0]?.text ?? '';
    expect(heard.endsWith('question?')).toBe(true);
    expect(readFileSync(/instructions in (.+)/.exec(heard)?.[1] ?? '', 'utf8')).toContain('Be brief.');
  });

  test("files land in the project, not in agy's scratch folder", async () => {
    const { play, directory } = openRig({ needsAddDir: true });
    await play([{ write: 'a.txt', content: 'a' }], { skipPermissions: true });
    expect(existsSync(join(directory, 'a.txt'))).toBe(true);
  });
});

describe('stream, usage and models', () => {
  test('damaged deltas are replaced from the result, with stdout a byte at a time', async () => {
    const turn = await openRig({ bytewise: true }).play([{ say: 'é ' }, { damaged: 'say 日本語 twice' }]);
    expect(turn.text).toBe('é say 日本語 twice\n');
  });

  test('a final text that differs slightly is not shown again', async () => {
    const turn = await openRig().play([{ say: 'a\r\nb\r\n' }, { result: { response: 'a\nb\n\n' } }]);
    expect(turn.text).toBe('a\r\nb\r\n');
  });

  test("usage comes from this turn's steps, not from the conversation's sum", async () => {
    const usage = { input: 1000, cached: 30_000, output: 5, thinking: 0 };
    const turn = await openRig().play([{ usage }, { say: 'ok' }, { result: { usage: { input_tokens: 400_000 } } }]);
    expect(turn.usage).toMatchObject({ input: 1000, cacheRead: 30_000, output: 5, context: 31_005 });
  });

  test('a model is passed by its listed id with no effort, and never swapped', async () => {
    const { ask, sim } = openRig({ version: '1.3.2', models: ['tiered-low', 'tiered-high'] });
    expect((await ask('hi', { model: 'tiered' })).model).toBe('tiered-high');
    expect((await ask('hi', { model: 'other' })).error?.kind).toBe('unknown-model');
    expect(sim.prompts()).toMatchObject([{ model: 'tiered-high' }]);
    expect(sim.starts('headless')[0]?.argv).not.toContain('--effort');
  });
});
