import { tmpdir } from 'node:os';
import { describe, expect, test } from 'vitest';
import { createSim, type Scenario, type Step } from '../src/index.ts';
import { AcpClient, type Message } from './acp-client.ts';
import { httpServer, stdioServer } from './mcp-servers.ts';
import { RECORDED_COMMANDS, recordings, root, shape } from './recordings.ts';

const files = recordings('acp-captures');
const PRO: Scenario = { version: '1.5.13', plan: 'personal' };
const WORKERS = ['--process-per-session'];
const SKIPPING = [...WORKERS, '--dangerously-skip-permissions'];

describe.skipIf(!root)('the simulator against the ACP recordings', () => {
  test('01: handshake, model switch and an allowed command', async () => {
    const agy = await AcpClient.start(scripted([{ run: 'echo hi' }, { say: ['a', 'b'] }], PRO));
    await agy.call('authenticate', { methodId: 'oauth-personal' });
    await agy.open('session/new');
    await agy.call('session/set_model', { modelId: 'gemini-3.8-flash-low' });
    agy.permit('allow');
    await agy.prompt('go');

    const theirs = recorded('01');
    expect(verbatim(agy.lines.filter(isSetUpReply))).toEqual(verbatim(theirs.filter(isSetUpReply)));
    // agy sends these from another thread, so their order among themselves is not fixed.
    expect(verbatim(agy.lines.filter(isAnnouncement)).sort()).toEqual(verbatim(theirs.filter(isAnnouncement)).sort());
    expectTurn(agy.lines, theirs);
    const output = (lines: Message[]) =>
      JSON.stringify(lines)
        .match(/"output":"[^"]*"/)?.[0]
        .replace(/At: [^\\]+/g, '');
    expect(output(agy.lines)).toBe(output(theirs));
  });

  test('02: a denial ends the turn', async () => {
    const agy = await AcpClient.withSession(scripted([{ run: 'echo rejected' }, { say: 'never' }], PRO));
    agy.permit('deny');
    await agy.prompt('go');
    expectTurn(agy.lines, recorded('02'), 'tail');
  });

  test('03: cancel in text, and with a permission open', async () => {
    const sim = scripted([{ say: ['a', 'b'] }, { mark: 'talking' }, { hang: true }], PRO);
    const agy = await AcpClient.withSession(sim);
    await Promise.all([agy.prompt('go'), sim.marked('talking').then(() => agy.cancel())]);
    sim.script({ rules: [{ when: '', steps: [{ run: 'echo still-here' }] }] });
    await Promise.all([agy.prompt('go'), agy.line(({ id }) => id === '1').then(() => agy.cancel())]);
    expectTurn(agy.lines, recorded('03'));
  });

  test('04: write, edit and read, unasked', async () => {
    const steps = [{ write: 'a.txt', content: 'x' }, { edit: 'a.txt', from: 'x', to: 'y' }, { read: 'a.txt' }];
    const agy = await AcpClient.withSession(scripted([...steps, { say: ['a', 'b', 'c'] }], PRO), [], {
      env: { TMPDIR: tmpdir() },
    });
    await agy.prompt('go');
    expectTurn(agy.lines, recorded('04'));
    const calls = (lines: Message[]) =>
      verbatim(
        lines.filter(({ params }) => params?.update?.toolCallId),
        agy.cwd,
      );
    expect(calls(agy.lines)).toEqual(calls(recorded('04')));
  });

  test('05, 06, 07: a stdio MCP tool, from both sides', async () => {
    const server = stdioServer('echo', 'echo');
    const agy = await AcpClient.start(scripted([{ mcp: 'echo', args: { text: 'hi' } }, { say: ['a', 'b'] }], PRO));
    await agy.open('session/new', { mcpServers: [server.config] });
    agy.permit('allow');
    await agy.prompt('go');
    expectTurn(agy.lines, recorded('05'));

    const [call] = recorded('07');
    const expected = { ...call, params: { ...call?.params, name: 'echo', arguments: { text: 'hi' } } };
    expect(verbatim(server.heard().slice(0, -1))).toEqual(verbatim(recorded('06')));
    expect(shape(server.heard().at(-1))).toEqual(shape(expected));
    expect(JSON.stringify(server.heard().at(-1))).toMatch(/"progressToken":"[\w-]{36}:2"/);
  });

  test('08: an API key and an HTTP MCP tool', async () => {
    const { config } = await httpServer('board', { echo_a: '' });
    const agy = await withKey([{ mcp: 'echo_a', args: { msg: 'hi' } }, { say: 'done' }], SKIPPING, [config]);
    await agy.prompt('go');
    const [hello, , session] = agy.lines;
    expect(verbatim([hello, session])).toEqual(verbatim(recorded('08').filter(isSetUpReply)));
    expectTurn(withoutTitle(agy.lines), recorded('08'));
  });

  test('09: a second prompt steers the turn', async () => {
    const agy = await withKey([{ gate: 'slow' }, { say: 'first' }], SKIPPING);
    const first = agy.prompt('go');
    await agy.line(({ params }) => params?.update?.title);
    agy.sim.script({ rules: [] });
    const second = agy.answerTo('more');
    await first;
    agy.sim.open('slow');
    expect(await second).toBe('first\n\necho: more');
    expectTurn(agy.lines, recorded('09'));
  });

  test('10: a quota failure comes as text', async () => {
    const fail =
      'Individual quota reached. Please upgrade your subscription to increase your limits. Resets in 1h42m21s.';
    const agy = await withKey([{ fail }], SKIPPING);
    await agy.prompt('go');
    expect(verbatim(agy.lines.slice(-3))).toEqual(verbatim(recorded('10')));
  });

  test('12: a thinking level, and thoughts', async () => {
    const agy = await withKey([{ think: ['a', 'b'] }, { say: '406463' }], WORKERS);
    await agy.call('session/set_config_option', { configId: 'model', value: 'gemini-3.8-flash' });
    const reply = await agy.call('session/set_config_option', { configId: 'thought_level', value: 'high' });
    const { result } = await agy.prompt('go');
    const from = agy.lines.findIndex(({ id }) => id === reply.id);
    expect(verbatim(agy.lines.slice(from, from + 3))).toEqual(verbatim(recorded('12').slice(0, 3)));
    expectTurn(agy.lines, recorded('12'));
    expect(result?.usage).toMatchObject({ thoughtTokens: 1, outputTokens: 3 });
  });

  test('13: a question form', async () => {
    const agy = await withKey([{ ask: 'Which ones?', options: ['Red', 'Blue'] }, { sayResult: true }], WORKERS);
    agy.answerWith({ action: 'accept', content: { q1: '2' } });
    expect(await agy.answerTo('go')).toBe('Blue');
    expectTurn(withoutTitle(agy.lines), withoutTitle(recorded('13')));
    expect(agy.lines.find(({ method }) => method === 'elicitation/create')?.id).toMatch(/^jetski-acp-front:\d+$/);
  });

  test('14: an image', async () => {
    const agy = await withKey([{ say: 'Red' }], WORKERS);
    await agy.call('session/prompt', { prompt: recorded('14', 'client')[0]?.params?.prompt });
    expectTurn(agy.lines, recorded('14'));
    expect(agy.sim.prompts()[0]?.images).toEqual([{ mimeType: 'image/png', data: expect.stringMatching(/^iVBOR/) }]);
  });

  test('15: list and load, in a new process', async () => {
    const sim = scripted([{ say: 'OK' }], PRO);
    const [before, agy] = await Promise.all([AcpClient.withSession(sim), AcpClient.start(sim)]);
    await before.prompt('go');
    await before.end();
    await agy.call('session/list');
    await agy.open('session/load', { sessionId: before.sessionId });
    await agy.line(isAnnouncement);
    expect(shape(agy.lines.slice(1))).toEqual(shape(recorded('15')));
    expect(verbatim(agy.lines.slice(-2))).toEqual(verbatim(recorded('15').slice(-2)));
  });

  test('replay: writes a recording verbatim, waiting for the client where it does', async () => {
    const sim = createSim();
    const agy = await AcpClient.withSession(sim);
    const replay = async (prefix: string, act?: (from: number) => Promise<unknown>, turn = 0): Promise<Message[]> => {
      sim.script({ rules: [{ when: '', steps: [{ replay: files.path(prefix), turn }] }] });
      await agy.call('session/list');
      const from = agy.stdout.length;
      await Promise.all([agy.prompt('go'), act?.(from)]);
      return agy.lines.slice(from);
    };
    const cancelAt = (word: string) => (from: number) =>
      agy.line((line) => JSON.stringify(line).includes(word), from).then(() => agy.cancel());

    const cancelled = [
      ...(await replay('03', cancelAt('Ancient'))),
      ...(await replay('03', cancelAt('allow_once'), 1)),
    ];
    expect(verbatim(cancelled)).toEqual(verbatim(recorded('03')));
    const steer = (from: number) =>
      agy.line(({ params }) => params?.update?.title, from).then(() => agy.prompt('more'));
    expect(verbatim(await replay('09', steer))).toEqual(verbatim(recorded('09')));
    agy.permit('allow');
    for (const prefix of ['01', '02', '04', '05', '08', '10', '12', '13', '14']) {
      const lines = await replay(prefix);
      expect(verbatim(lines)).toEqual(verbatim(recorded(prefix).slice(-lines.length)));
      expect(lines.filter(isOfTurn)).toHaveLength(recorded(prefix).filter(isOfTurn).length);
    }
  });

  test('every recording is covered', () => {
    expect(files.unused()).toEqual([]);
  });
});

function scripted(steps: Step[], scenario?: Scenario) {
  return createSim({ ...scenario, rules: [{ when: '', steps }] });
}

async function withKey(steps: Step[], flags: string[], mcpServers: object[] = []) {
  const sim = scripted(steps, { version: '1.5.15' });
  const agy = await AcpClient.start(sim, flags, { env: { GEMINI_API_KEY: 'key' } });
  await agy.call('authenticate', { methodId: 'gemini-api-key' });
  await agy.open('session/new', { mcpServers });
  return Object.assign(agy, { sim });
}

function recorded(prefix: string, side = 'agy'): Message[] {
  return files.lines<{ from: string; msg: Message }>(prefix).flatMap(({ from, msg }) => (from === side ? msg : []));
}

/** The same messages in the same order and shapes, with usage that adds up in the same way. */
function expectTurn(ours: Message[], theirs: Message[], part?: 'tail'): void {
  // With workers, agy's front process sorts the keys of the requests that it passes on.
  const shapes = (lines: Message[]) => lines.filter(isOfTurn).map(({ id, ...rest }) => [typeof id, shape(rest)]);
  expect(shapes(ours).slice(part ? -shapes(theirs).length : 0)).toEqual(shapes(theirs));

  for (const lines of part ? [ours] : [ours, theirs]) {
    let used = 0;
    for (const { params, result } of lines) {
      used += params?.update?.used ?? 0;
      if (!result?.usage) continue;
      const { inputTokens = 0, cachedReadTokens = 0, outputTokens = 0, totalTokens } = result.usage;
      expect([totalTokens, totalTokens]).toEqual([used, inputTokens + cachedReadTokens + outputTokens]);
      used = 0;
    }
  }
}

/** The exact text of each message, but for ids and the project's folder. */
function verbatim(messages: unknown[], cwd = '/project'): string[] {
  return messages.map((message) =>
    JSON.stringify(message, function (this: Message, key, value) {
      if (key === 'id' && this === message) return undefined;
      if (key === 'availableCommands') return value.slice(0, RECORDED_COMMANDS);
      return key === 'sessionId' || key === 'toolCallId' ? 'id' : value;
    }).replaceAll(cwd, '/project'),
  );
}

function isSetUpReply({ result }: Message): boolean {
  return result !== undefined && !result.stopReason;
}

function isAnnouncement({ params }: Message): boolean {
  return params?.update?.used === 0 || /^(available_commands|config_option)/.test(params?.update?.sessionUpdate ?? '');
}

function isOfTurn(message: Message): boolean {
  return !isSetUpReply(message) && !isAnnouncement(message);
}

/** The title comes from a request of its own, at any point of the turn or not at all. */
function withoutTitle(lines: Message[]): Message[] {
  return lines.filter(({ params }) => params?.update?.sessionUpdate !== 'session_info_update');
}
