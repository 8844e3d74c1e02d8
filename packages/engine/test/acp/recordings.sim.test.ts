// The engine's reading of real agy, with the simulator writing each recording's messages as they are.
import { readdirSync, readFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { createSim, type Step } from '@opencode-agy/agy-sim';
import { describe, expect, onTestFinished, test } from 'vitest';
import { authMethods, personalPlan } from '../../src/acp/sign-in.ts';
import { openedSession } from '../../src/acp/wire.ts';
import { defaultConfig, Engine, resolveAccount, type Turn, type TurnEvent } from '../../src/index.ts';

const shared = process.env.AGY_SHARED;
const folder = join(shared ?? '', 'agy', 'acp-captures');
const files = () => readdirSync(folder).filter((name) => name.endsWith('.jsonl'));
const fileOf = (number: string) => join(folder, files().find((name) => name.startsWith(number)) ?? '');
const say = (text: string) => ({ compose: () => [{ type: 'text', text } as const] });

async function replay(number: string, react: (event: TurnEvent, turn: Turn) => void = () => {}, index = 0) {
  const steps: Step[] = [{ replay: fileOf(number), turn: index }];
  const sim = createSim({ rules: [{ when: 'go', steps }] });
  const engine = new Engine({ ...defaultConfig(), binary: sim.binary, stateDir: join(sim.dir, 'state') });
  onTestFinished(() => engine.close());
  const titles: string[] = [];
  const turn = engine.start({
    ...{ route: { account: 'default', reason: '' }, lane: 'interactive', mode: 'default', directory: homedir() },
    onAside: (aside) => void (aside.type === 'title' && titles.push(aside.title)),
    plan: () => say('go'),
  });
  if (number === '09') void sim.until((record) => record.type === 'prompt').then(() => turn.steer?.(say('more')));
  const seen = { text: '', thought: '' };
  const done = [];
  for await (const event of turn) {
    if (event.type === 'text' || event.type === 'thought') seen[event.type] += event.text;
    if (event.type === 'step' && event.step.status !== 'running') done.push(event.step);
    react(event, turn);
  }
  return { ...seen, ...(await turn.ended), steps: done, titles, sim };
}

const permit = (allow: boolean) => (event: TurnEvent) => event.type === 'permission' && event.respond({ allow });

describe.skipIf(!shared)('recorded ACP', () => {
  test('01: an allowed command', async () => {
    expect(await replay('01', permit(true))).toMatchObject({
      outcome: 'done',
      text: 'The output of the command is:\n\n```\nhi\n```',
      titles: ['Run Shell Command Echo Hi'],
      steps: [
        {
          action: { kind: 'command', command: 'echo hi' },
          judged: true,
          status: 'done',
          output: 'hi\r\n',
          exitCode: 0,
        },
      ],
      usage: { input: 11_256, cacheRead: 7049, output: 49, context: 9227 },
    });
  });

  test('02: a denied command ends the turn', async () => {
    const { sim, ...result } = await replay('02', permit(false));
    expect(result).toMatchObject({ outcome: 'done', text: '', steps: [{ status: 'failed', judged: true }] });
    expect(sim.received('response')).toMatchObject([
      { result: { outcome: { outcome: 'selected', optionId: 'deny' } } },
    ]);
  });

  test('03: a cancel in the text, and one with a request open', async () => {
    const first = await replay('03', (event, turn) => event.type === 'text' && turn.cancel());
    expect(first).toMatchObject({ outcome: 'cancelled', text: expect.stringMatching(/^### The/) });
    const { sim, ...second } = await replay('03', (event, turn) => event.type === 'permission' && turn.cancel(), 1);
    expect(second).toMatchObject({ outcome: 'cancelled', steps: [{ status: 'unfinished', judged: true }] });
    expect(await sim.until((record) => record.type === 'response')).toMatchObject({
      result: { outcome: { outcome: 'cancelled' } },
    });
  });

  test('04: a write, an edit and a read, all unasked', async () => {
    const path = '/project/a.txt';
    const actions = [
      { kind: 'edit', path, newText: 'x' },
      { kind: 'edit', path, oldText: 'x', newText: 'y' },
      { kind: 'read', path },
    ];
    expect(await replay('04')).toMatchObject({
      steps: actions.map((action) => ({ action, judged: false, status: 'done' })),
      usage: { context: 9664, cacheRead: 21_689 },
    });
  });

  test.each([
    ['05', 'mcp_echo_echo', true, 110],
    ['08', 'mcp_board_echo_a', false, 20],
  ])('%s: an MCP tool', async (number, name, asked, thinking) => {
    expect(await replay(number, permit(true))).toMatchObject({
      outcome: 'done',
      steps: [{ name, judged: asked, action: { kind: 'other' } }],
      usage: { thinking },
    });
  });

  test("09: a steered prompt's early reply does not end the turn", async () => {
    expect(await replay('09')).toMatchObject({
      outcome: 'done',
      text: expect.stringMatching(/MARK_SLOW.*MARK_TEXT/s),
      usage: { output: 120, context: 1069 },
    });
  });

  test('10: spent quota, sent as text', async () => {
    expect(await replay('10')).toMatchObject({
      outcome: 'failed',
      text: '',
      error: { kind: 'quota', message: expect.stringContaining('resets in 1h 42m') },
    });
  });

  test('12 and 14: thoughts, and thinking without any', async () => {
    expect(await replay('12')).toMatchObject({
      text: '406463',
      thought: expect.stringMatching(/^\*\*Calculating.*Interpreting/s),
      usage: { thinking: 1142 },
    });
    expect(await replay('14')).toMatchObject({ text: 'Red', thought: '', usage: { thinking: 29, context: 11_245 } });
  });

  test('13: a question', async () => {
    const { sim, text } = await replay('13', (event) => {
      if (event.type !== 'question') return;
      expect(event.questions).toEqual([{ text: 'Which ones?', options: ['Red', 'Blue'], multiple: false }]);
      event.respond([['Blue']]);
    });
    expect(text).toBe('Blue');
    expect(sim.received('response')[0]?.result).toEqual({ action: 'accept', content: { q1: '2' } });
  });

  test.each([
    ['16', /^tool call denied by pre-tool hook/],
    ['24', /\S/],
    ['25', /^JSON hook/],
  ])('%s: a failed step gives its reason', async (number, reason) => {
    const { steps } = await replay(number, permit(true));
    expect(steps.find(({ status }) => status === 'failed')?.output).toMatch(reason);
  });

  test('28: a command that prints nothing has no output', async () => {
    const { steps } = await replay('28', permit(true));
    expect(steps.map(({ output }) => output)).toEqual(['', '']);
  });

  test.each([
    ['01', 27, 'Google AI Pro'],
    ['08', 25, undefined],
    ['15', 27, 'Google AI Pro'],
  ])('%s: the session that agy opens', (number, models, plan) => {
    const opened = openedSession.parse(messagesOf(number).find((message) => message.result?.sessionId).result);
    const account = resolveAccount(defaultConfig(), 'default');
    expect(opened.models?.availableModels).toHaveLength(models);
    expect(opened.modes?.currentModeId).toBe('default');
    expect(personalPlan(account, opened._meta)).toBe(plan);
    expect(messagesOf('01')[1].result.authMethods.map(({ id }) => id)).toEqual(
      expect.arrayContaining([authMethods['api-key'], authMethods.enterprise]),
    );
  });
});

function messagesOf(number: string) {
  return readFileSync(fileOf(number), 'utf8')
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line).msg);
}
