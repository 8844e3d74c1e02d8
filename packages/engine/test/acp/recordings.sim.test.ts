// The engine's reading of real agy, with the simulator writing each recording's messages as they are.
import { readdirSync, readFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { createSim, type Step } from '@opencode-agy/agy-sim';
import { describe, expect, onTestFinished, test } from 'vitest';
import { authMethods, personalPlan } from '../../src/acp/sign-in.ts';
import { openedSession } from '../../src/acp/wire.ts';
import { defaultConfig, Engine, resolveAccount, type TurnEvent } from '../../src/index.ts';
import { Relay } from '../../src/relay/relay.ts';
import { RelayServer } from '../../src/relay/relay-server.ts';
import { Turn } from '../../src/turn/turn.ts';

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
      steps: [{ name, asked, action: { kind: 'other' } }],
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
    expect([text, sim.received('response')[0]?.result]).toEqual(['Blue', { action: 'accept', content: { q1: '2' } }]);
  });

  test.each([
    ['01', 27, 'Google AI Pro'],
    ['08', 25, undefined],
    ['15', 27, 'Google AI Pro'],
  ])('%s: the session that agy opens', (number, models, plan) => {
    const opened = openedSession.parse(messagesOf(number).find((message) => message.result?.sessionId).result);
    const account = resolveAccount(defaultConfig(), 'default');
    expect([
      opened.models?.availableModels.length,
      opened.modes?.currentModeId,
      personalPlan(account, opened._meta),
    ]).toEqual([models, 'default', plan]);
    expect(messagesOf('01')[1].result.authMethods.map(({ id }) => id)).toEqual(
      expect.arrayContaining([authMethods['api-key'], authMethods.enterprise]),
    );
  });

  test("06 and 07: agy's MCP handshake and call, against the relay", async () => {
    const relay = new RelayServer();
    onTestFinished(() => relay.close());
    const turn = new Turn('default');
    const { tools, calls } = new Relay(
      { list: [{ name: 'get_clip', inputSchema: {} }], lean: false },
      { turn, waitMs: 60_000 },
    );
    const { url, headers } = Object.assign(await relay.open(tools), { calls }).server as {
      url: string;
      headers: { value: string }[];
    };
    void turn
      .take()
      .then(
        ([event]) =>
          event?.type === 'tool' &&
          event.respond({ content: [{ type: 'text', text: `clip ${event.input.id}` }], isError: false }),
      );
    const answers = [];
    for (const message of [...messagesOf('06'), ...messagesOf('07')].filter(({ method }) => method)) {
      const accepted = { accept: 'application/json, text/event-stream', 'content-type': 'application/json' };
      const reply = await fetch(url, {
        method: 'POST',
        headers: { ...accepted, authorization: headers[0]?.value ?? '' },
        body: JSON.stringify(message),
      });
      if (message.id) answers.push(await reply.json());
    }
    expect(answers).toMatchObject([
      { error: {} },
      { result: { protocolVersion: '2025-11-25' } },
      { result: { tools: [{ name: 'get_result' }, { name: 'get_clip', _meta: { 'antigravity/alwaysLoad': true } }] } },
      { result: { content: [{ text: 'clip c1' }] } },
    ]);
  });
});

function messagesOf(number: string) {
  return readFileSync(fileOf(number), 'utf8')
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line).msg);
}
