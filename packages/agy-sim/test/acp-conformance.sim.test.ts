import { tmpdir } from 'node:os';
import { fileURLToPath } from 'node:url';
import { describe, expect, test } from 'vitest';
import { createSim, type Scenario, type Step } from '../src/index.ts';
import { AcpClient, type Message } from './acp-client.ts';
import { brain, put, scripted } from './agy-process.ts';
import { expectTurn, isAnnouncement, isOfTurn, isSetUpReply, verbatim, withoutTitle } from './compare-acp.ts';
import { httpServer, stdioServer } from './mcp-servers.ts';
import { recordings, root, shape } from './recordings.ts';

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
    expect(outputs(agy.lines)).toEqual(outputs(theirs));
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
    expectCalls(agy, '04');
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

  test('16: a hook denies a search, and the turn goes on', async () => {
    const agy = await excerpt([{ search: 'recorder hook test' }, { say: 'a', repeat: 4 }]);
    put(agy.cwd, '.agents/hooks.json', beforeTools(`echo '{"decision":"deny","reason":"hook test deny"}'`));
    await agy.prompt('go');
    expectExcerpt(agy, '16');
    expectCalls(agy, '16');
  });

  test('17: a read outside the workspace asks', async () => {
    const agy = await excerpt([{ read: fileURLToPath(import.meta.url) }, { say: 'a' }], 'allow');
    await agy.prompt('go');
    expectExcerpt(agy, '17');
  });

  test('18: a subagent that needs approval stalls the turn', async () => {
    const steps = [{ run: 'echo hi > sub.txt' }];
    const agy = await excerpt([{ subagent: 'a', steps, waiting: 'b' }]);
    put(agy.cwd, '.agents/hooks.json', beforeTools('true', 'run_command'));
    void agy.prompt('go');
    await agy.sim.until(({ type }) => type === 'hook');
    await agy.sim.until(({ type }) => type === 'idle');
    await agy.call('session/list');
    // Left out: the second chunk of one sentence, and the recorder ending agy.
    expectTurn(
      withoutTitle(agy.lines),
      recorded('18')
        .slice(0, -1)
        .filter((_, index) => index !== 4),
    );
  });

  test('19: a question with several choices', async () => {
    const options = ['(Recommended) Apple', 'Pear', 'Plum'];
    const agy = await excerpt([{ ask: 'Which ones?', options, multiple: true }, { say: ['a', 'b'] }]);
    agy.answerWith({ action: 'accept', content: { q1: ['1', '2'] } });
    await agy.prompt('go');
    expectExcerpt(agy, '19');
    expect(agy.sim.received('tool')[0]?.result).toBe('(Recommended) Apple, Pear');
  });

  test('20: /compact is one model call with no text', async () => {
    const agy = await excerpt([]);
    await agy.prompt('/compact');
    expectExcerpt(agy, '20');
  });

  test('21: a plan is written unasked, and the answer links to it', async () => {
    const plan = { artifact: 'implementation_plan.md', content: '# Plan' };
    const agy = await excerpt([{ say: 'Looking.' }, plan, { say: ['See ', 'file://{{artifacts}}', '.'] }]);
    expect(await agy.answerTo('/plan go')).toBe(`Looking.\n\nSee file://${brain(agy.sim, agy.sessionId)}.`);
    expectTurn(agy.lines, recorded('21'), 'tail');
  });

  test("22: Claude's edit asks with the fragment, and ends with the whole file", async () => {
    const agy = await excerpt(
      [
        { edit: 'existing.txt', from: 'old line', to: 'new line' },
        { say: 'a', repeat: 7 },
      ],
      'allow',
    );
    put(agy.cwd, 'existing.txt', 'old line\n');
    await agy.call('session/set_model', { modelId: 'claude-sonnet-5-5-low' });
    await agy.prompt('go');
    expectExcerpt(agy, '22');
    expectCalls(agy, '22');
    expect(agy.updates('tool_call')[0]?.toolCallId).toMatch(/^toolu_vrtx_/);
  });

  test('23: cancel as a command starts', async () => {
    const steps = [{ think: 'a' }, { run: 'sleep 30 && echo done', waitMs: 10_000 }];
    const agy = await AcpClient.withSession(scripted(steps, { version: '1.5.15' }), SKIPPING);
    await Promise.all([agy.prompt('go'), agy.sim.until(({ type }) => type === 'spawn').then(() => agy.cancel())]);
    // The model may add this optional argument.
    const theirs = JSON.stringify(recorded('23')).replaceAll('"NotificationTimeoutSeconds":60,', '');
    expectTurn(withoutTitle(agy.lines), JSON.parse(theirs));
  });

  test('24: a missing file fails its read, and the turn goes on', async () => {
    const agy = await excerpt([{ read: 'notes.txt' }, { run: 'ls -la' }, { say: ['a', 'b'] }], 'allow');
    await agy.prompt('go');
    expectExcerpt(agy, '24');
    expect(agy.updates('tool_call_update')[0]?.rawOutput).toBe(recorded('24')[2]?.params?.update?.rawOutput);
  });

  test.each(['a missing script', 'hooks: unrunnable'])('25: %s fails a write with no request', async (cause) => {
    const agy = await excerpt([{ write: 'hello.txt', content: 'hi' }, { think: 'a' }, { say: 'b', repeat: 3 }]);
    if (cause === 'hooks: unrunnable') agy.sim.script({ hooks: 'unrunnable' });
    put(agy.cwd, '.agents/hooks.json', beforeTools('/hook/missing.sh'));
    await agy.prompt('go');
    expectExcerpt(agy, '25');
    // The words after `stderr:` are the shell's own.
    const failure = (lines: Message[]) => /"rawOutput":"(.*?stderr: )/.exec(JSON.stringify(lines))?.[1];
    expect(failure(agy.lines)).toBe(failure(recorded('25')));
  });

  test('26: a subagent reports while the prompt is open', async () => {
    const agy = await excerpt([{ subagent: 'a', type: 'browser' }, { think: 'b' }, { run: 'true' }], 'deny');
    await agy.prompt('/browser go');
    // Left out: the second chunk of one sentence.
    expectTurn(
      withoutTitle(agy.lines),
      recorded('26').filter((_, index) => index !== 4),
    );
  });

  test('27: GPT-OSS has no capacity', async () => {
    const fail = recorded('27')[1]?.params?.update?.content?.text?.trim().slice('⚠ '.length) ?? '';
    const agy = await AcpClient.withSession(
      scripted([{ fail }], { version: '1.5.15', models: ['gpt-oss-120b-medium'] }),
    );
    await agy.prompt('go');
    expect(verbatim(agy.lines.slice(-3))).toEqual(verbatim(recorded('27')));
  });

  test('28: two commands of one model call ask one after the other', async () => {
    const parallel = [{ run: 'echo a > a.txt' }, { run: 'echo b > b.txt' }];
    const agy = await excerpt([{ parallel }, { say: 'a', repeat: 3 }], 'allow');
    await agy.prompt('go');
    expectExcerpt(agy, '28');
    expect(outputs(agy.lines)).toEqual(outputs(recorded('28')));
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

async function withKey(steps: Step[], flags: string[], mcpServers: object[] = []) {
  const sim = scripted(steps, { version: '1.5.15' });
  const agy = await AcpClient.start(sim, flags, { env: { GEMINI_API_KEY: 'key' } });
  await agy.call('authenticate', { methodId: 'gemini-api-key' });
  await agy.open('session/new', { mcpServers });
  return agy;
}

/** A session as in the recordings that hold one turn and no handshake. */
async function excerpt(steps: Step[], answer?: 'allow' | 'deny'): Promise<AcpClient> {
  const agy = await AcpClient.withSession(scripted(steps, { version: '1.5.15' }), WORKERS);
  if (answer) agy.permit(answer);
  return agy;
}

function expectExcerpt({ lines }: AcpClient, prefix: string): void {
  expectTurn(withoutTitle(lines), recorded(prefix));
}

/** The updates and requests of tool calls, word for word. */
function expectCalls({ lines, cwd }: AcpClient, prefix: string): void {
  const isCall = ({ params }: Message) => params?.update?.toolCallId ?? params?.toolCall;
  expect(verbatim(lines.filter(isCall), cwd)).toEqual(verbatim(recorded(prefix).filter(isCall)));
}

/** What commands printed, without the times. */
function outputs(lines: Message[]): string[] | null {
  return JSON.stringify(lines)
    .replace(/At: [^\\]+/g, '')
    .match(/"output":"[^"]*"/g);
}

function beforeTools(command: string, matcher = '*'): object {
  return { h: { PreToolUse: [{ matcher, hooks: [{ type: 'command', command }] }] } };
}

function recorded(prefix: string, side = 'agy'): Message[] {
  return files.lines<{ from: string; msg: Message }>(prefix).flatMap(({ from, msg }) => (from === side ? msg : []));
}
