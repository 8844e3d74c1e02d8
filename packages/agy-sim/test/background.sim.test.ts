import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import type { Step } from '../src/index.ts';
import { AcpClient } from './acp-client.ts';
import { brain, isRunning, put, scripted } from './agy-process.ts';
import { parseLines } from './recordings.ts';

const SLOW = { run: 'echo late', waitMs: 1, until: 'go', waiting: 'Waiting.' };

async function start(steps: Step[]): Promise<AcpClient> {
  const agy = await AcpClient.withSession(scripted(steps));
  put(agy.cwd, '.agents/hooks.json', { h: { Stop: [{ command: 'true' }] } });
  agy.permit('allow');
  return agy;
}

const fullyIdle = ({ sim }: AcpClient) => sim.received('hook').map(({ input }) => input.fullyIdle);
const lastStatus = (agy: AcpClient) => agy.updates('tool_call_update').at(-1)?.status;
const commandPid = ({ sim }: AcpClient) => sim.received('spawn')[0]?.commandPid ?? Number.NaN;

describe('a slow command', () => {
  test('ends the prompt with its call open, and the rest plays with no prompt', async () => {
    const agy = await start([SLOW, { sayResult: true }, { write: 'a.txt', content: 'x' }, { say: 'Done.' }]);
    expect((await agy.prompt('go')).result).toMatchObject({ stopReason: 'end_turn', usage: expect.any(Object) });
    expect(agy.text()).toBe('Waiting.');
    expect(lastStatus(agy)).toBe('in_progress');

    const from = agy.stdout.length;
    agy.sim.open('go');
    await agy.idle();
    expect(agy.lines[from]?.params?.update).toMatchObject({ status: 'completed', rawOutput: { exit_code: 0 } });
    expect(agy.text(from)).toMatch(/late.*Done\.$/s);
    expect(agy.requests).toHaveLength(2);
    expect(agy.updates('usage_update', from)).toHaveLength(2);
    expect(agy.lines.slice(from).filter(({ result }) => result?.stopReason)).toEqual([]);
    expect(fullyIdle(agy)).toEqual([false, true]);
  });

  test('lives through a prompt that is sent in the wait', async () => {
    const agy = await start([{ repeat: 2, steps: [SLOW] }, { say: 'Done.' }]);
    await agy.prompt('go');
    agy.sim.script({ rules: [] });
    expect(await agy.answerTo('meanwhile')).toBe('echo: meanwhile');
    agy.sim.open('go');
    await agy.idle();
    expect(agy.sim.received('tool').map(({ result }) => /late/.test(result))).toEqual([true, true]);
    expect(agy.text()).toMatch(/Done\.$/);
  });

  test('is ended by a cancel with no prompt open', async () => {
    const agy = await start([SLOW, { say: 'never' }]);
    await agy.prompt('go');
    agy.cancel();
    await agy.line(({ params }) => params?.update?.status === 'failed');
    await expect.poll(() => isRunning(commandPid(agy)), { timeout: 10_000 }).toBe(false);
    agy.sim.script({ rules: [] });
    await agy.prompt('next');
    expect(agy.text()).toBe('Waiting.echo: next');
    expect(fullyIdle(agy)).toEqual([false, true]);
  });

  test('outlives SIGTERM', async () => {
    const agy = await start([SLOW]);
    await agy.prompt('go');
    agy.child.kill('SIGTERM');
    expect(await agy.exited).toBe(0);
    expect(isRunning(commandPid(agy))).toBe(true);
  });
});

test('a daemon holds nothing up, and its call stays open', async () => {
  const agy = await start([{ run: 'true', daemon: true, until: 'go' }, { say: 'Started.' }]);
  expect(await agy.answerTo('go')).toBe('Started.');
  expect(agy.updates('tool_call')[0]?.rawInput).toMatchObject({ IsDaemon: true });
  expect(lastStatus(agy)).toBe('in_progress');
  expect(fullyIdle(agy)).toEqual([false]);
});

test('a timer wakes the model between prompts', async () => {
  const agy = await start([{ schedule: 'Check.', until: 'go', steps: [{ say: 'Checked.' }] }, { say: 'Set.' }]);
  expect(await agy.answerTo('go')).toBe('Set.');
  agy.sim.open('go');
  await agy.idle();
  expect(agy.text()).toBe('Set.Checked.');
  expect(fullyIdle(agy)).toEqual([false, true]);
});

describe('a subagent', () => {
  const child = { subagent: 'Look.', role: 'Scout', waiting: 'Waiting.' };
  const steps: Step[] = [{ gate: 'go' }, { run: 'echo hi' }, { say: 'Found it.' }];

  test('keeps the prompt open, and shows only in its files and its requests', async () => {
    const agy = await start([{ ...child, steps }, { sayResult: true }]);
    agy.sim.open('go');
    expect(await agy.answerTo('go')).toBe('Waiting.\n\nFound it.');
    const id = agy.sim.received('subagent')[0]?.conversationId;
    expect(agy.updates('tool_call').map(({ name }) => name)).toEqual(['invoke_subagent']);
    expect(agy.requests).toMatchObject([
      { params: { sessionId: agy.sessionId, toolCall: { toolCallId: expect.stringMatching(`^${id}:call_`) } } },
    ]);

    const read = (owner: string | undefined, name: string) =>
      parseLines<{ tool_calls?: { name: string }[] }>(
        readFileSync(join(brain(agy.sim, owner), '.system_generated', name), 'utf8'),
      );
    expect(read(agy.sessionId, `subagents/${id}.json`)).toMatchObject([
      { conversationId: id, subagentDescriptor: { role: 'Scout' }, state: 'SUBAGENT_STATE_ALIVE', spawnStepIndex: 2 },
    ]);
    const calls = read(id, 'logs/transcript_full.jsonl').flatMap(({ tool_calls = [] }) => tool_calls);
    expect(calls.map(({ name }) => name)).toEqual(['run_command', 'send_message']);
  });

  test.each(['is detached', 'is interrupted by a message'])('reports with no prompt open when it %s', async (how) => {
    const agy = await start([{ ...child, steps, detached: how === 'is detached' }, { sayResult: true }]);
    const first = agy.prompt('go');
    await agy.sim.until(({ type }) => type === 'idle');
    agy.sim.script({ rules: [] });
    await (how === 'is detached' ? first : agy.prompt('meanwhile'));
    const from = agy.stdout.length;
    agy.sim.open('go');
    await agy.idle();
    expect(agy.text(from)).toBe('Found it.');
  });

  test('ends with its command when the parent is cancelled', async () => {
    const agy = await start([{ ...child, steps: [SLOW] }]);
    const reply = agy.prompt('go');
    await agy.sim.until(({ type }) => type === 'spawn');
    agy.cancel();
    expect((await reply).result?.stopReason).toBe('cancelled');
    await expect.poll(() => isRunning(commandPid(agy)), { timeout: 10_000 }).toBe(false);
  });
});
