import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, describe, expect, test } from 'vitest';
import { type Chat, hosts, isAlive, startOtherProvider, until } from './harness/index.ts';
import { useServer } from './rig.ts';

const other = await startOtherProvider();
afterAll(() => other.close());

const model = 'other/model';
const conversationIn = (report = '') => /^Conversation: (.+)$/m.exec(report)?.[1];

describe.each(hosts)('the agy tool in $name', (host) => {
  const rig = useServer(host, () => ({
    other,
    options: { automation: true, limits: { automated: { maxPerWindow: 1000, minIntervalMs: 0, jitterMs: 0 } } },
    config: {
      permission: { '*': 'allow', bash: { '*': 'ask', 'sleep *': 'allow' }, external_directory: 'ask' },
      agent: { trusting: { mode: 'primary', permission: { '*': 'allow' } } },
    },
  }));
  let calls = 0;

  /** Has the other model make these calls at once, and gives their results. */
  async function call(chat: Chat, ...inputs: object[]) {
    const trigger = `delegate ${host.major}.${++calls}.`;
    other.script(
      trigger,
      inputs.map((input) => ({ tool: 'agy', input })),
      'done',
    );
    return (await chat.send(trigger)).tools;
  }

  test('returns the answer, conversation, files and usage, and continues on request', async () => {
    const { chat, heard } = await rig.chat({ model });
    const prompt = rig.on('write it', { write: 'made.txt', content: 'hello' }, { say: 'Written.' });
    const [first] = await call(chat, { prompt, tier: 'pro-3.1', model: 'flash-3.8-lo' });
    expect(first?.output).toMatch(/Files changed: made.txt\nUsage: [1-9]\d* input.*\n\nWritten\.$/);
    expect(first?.input).toEqual({ prompt, tier: 'pro-3.1', model: 'flash-3.8-lo' });
    expect(rig.file('made.txt')).toBe('hello');

    const id = conversationIn(first?.output);
    await call(chat, { prompt: 'more', continue: true });
    await call(chat, { prompt: 'afresh' });
    await call(chat, { prompt: 'back', conversation: id });
    expect(heard().map(({ text, conversationId }) => [text, conversationId === id])).toEqual([
      ['write it', true],
      ['more', true],
      ['afresh', false],
      ['back', true],
    ]);
    expect(heard()[1]).toMatchObject({ model: 'gemini-3.8-flash-low', cwd: rig.box.project });
    expect(other.requests.at(-1)?.required.agy).toEqual(['prompt']);
  });

  test('a server that the task leaves behind is stopped, and the report says so', async () => {
    const { chat } = await rig.chat({ model });
    const prompt = rig.on('serve it', { run: 'sleep 607', daemon: true, waitMs: 0 }, { say: 'Up.' });
    const [result] = await call(chat, { prompt });
    expect(result?.output).toContain('Note: The server "sleep 607" was stopped');
    await until('the server to end', () => !isAlive(rig.sim.received('spawn').at(-1)?.commandPid ?? Number.NaN));
  });

  test("a task in a chat's conversation leaves that chat's server running", async () => {
    const { chat: owner, heard } = await rig.chat();
    await owner.send(rig.on('serve mine', { run: 'sleep 608', daemon: true, waitMs: 0 }, { say: 'Up.' }));
    const pid = rig.sim.received('spawn').at(-1)?.commandPid ?? Number.NaN;
    const { chat } = await rig.chat({ model });
    const [result] = await call(chat, { prompt: 'a question', conversation: heard()[0]?.conversationId });
    expect(result?.output).toContain('echo: a question');
    expect(result?.output).not.toContain('was stopped');
    expect(isAlive(pid)).toBe(true);
  });

  test('says what is wrong with a call, and sends agy nothing', async () => {
    const { chat, heard } = await rig.chat({ model });
    const wrong = [{ model: 'nonesuch' }, { timeout: '5h' }, { continue: true }, { conversation: 'gone' }];
    const results = await call(chat, ...wrong.map((input) => ({ prompt: 'x', ...input })));
    expect(results.map(({ status, output }) => `${status}: ${output}`)).toEqual([
      expect.stringMatching(/^error: .*Pick one of: .*gemini-3.8-flash/),
      expect.stringMatching(/^error: .*timeout must be .* at most 4h, got "5h"/),
      expect.stringMatching(/^error: .*nothing to continue/),
      expect.stringMatching(/^error: .*conversation/),
    ]);
    expect(heard()).toEqual([]);
  });

  test('runs six calls one at a time, and refuses the one that the queue has no room for', async () => {
    const { chat, heard } = await rig.chat({ model });
    const prompt = rig.on('queued', { mark: 'running' }, { gate: 'queue' }, { say: 'through' });
    const results = call(chat, ...Array.from({ length: 6 }, (_, n) => ({ prompt: `${prompt} ${n}` })));
    await rig.sim.marked('running');
    await until('a refusal', async () =>
      (await chat.messages()).at(-1)?.tools.some(({ status }) => status === 'error'),
    );
    const watcher = (await rig.chat({ model })).chat;
    other.script('how busy', { tool: 'agy_status', input: {} });
    expect((await watcher.send('how busy')).text).toMatch(/Automated: 1\/1 running, 4 queued/);
    expect(heard()).toHaveLength(1);

    rig.sim.open('queue');
    const outputs = (await results).map(({ output }) => output);
    expect(outputs.filter((output) => output.endsWith('through'))).toHaveLength(5);
    expect(outputs.filter((output) => /queue/.test(output))).toHaveLength(1);
  });

  test('puts a command to the user, who sees which one it is', async () => {
    const { chat } = await rig.chat({ model });
    const results = call(chat, { prompt: rig.on('touch it', { run: 'touch asked.txt' }, { say: 'Touched.' }) });
    const asked = await chat.nextPermission();
    expect(asked).toMatchObject({ action: host.shellTool, patterns: ['touch asked.txt'] });
    if (host.major === 1)
      expect((await chat.messages()).at(-1)?.tools[0]?.input).toMatchObject({ command: 'touch asked.txt' });
    await asked.reply('once');
    expect((await results)[0]?.output).toContain('Touched.');
    expect(rig.file('asked.txt')).toBe('');
  });

  test('asks before yolo each time, though the rules allow everything and the answer was "always"', async () => {
    const { chat, heard } = await rig.chat({ model, agent: 'trusting' });
    for (const decision of ['always', 'reject'] as const) {
      const results = call(chat, { prompt: 'anything', yolo: true });
      const asked = await chat.nextPermission();
      expect(asked.action).toContain('agy_yolo');
      await asked.reply(decision);
      await results;
    }
    expect(heard()).toHaveLength(1);
  });

  test('grants requests under yolo, and asks about a folder outside the project', async () => {
    const { chat, heard } = await rig.chat({ model });
    const dir = join(rig.box.home, 'elsewhere');
    mkdirSync(dir);
    const results = call(chat, { prompt: rig.on('roam', { run: 'touch y' }, { say: 'Free.' }), dir, yolo: true });
    for (const action of ['external_directory', 'agy_yolo']) {
      const asked = await chat.nextPermission();
      expect(asked.action).toContain(action);
      await asked.reply('once');
    }
    expect((await results)[0]?.output).toContain('Free.');
    expect(heard()[0]?.cwd).toBe(dir);
    expect(rig.file('../home/elsewhere/y')).toBe('');
  });

  test('keeps plan mode read-only', async () => {
    const { chat } = await rig.chat({ model, agent: 'plan' });
    const prompt = rig.on('plan it', { write: 'planned.txt', content: 'x' });
    const results = await call(chat, { prompt }, { prompt, yolo: true });
    for (const { output } of results) expect(output).toContain('plan mode is read-only');
    expect(rig.file('planned.txt')).toBeUndefined();
  });

  test('returns partial work at the timeout', async () => {
    const { chat } = await rig.chat({ model });
    const [result] = await call(chat, { prompt: rig.on('dawdle', { say: 'So far' }, { hang: true }), timeout: '2s' });
    expect(result?.output).toMatch(/^PARTIAL: .*time limit of 2s.*So far$/s);
  });

  test('shows progress, and ends a running command on Stop', async () => {
    const { chat } = await rig.chat({ model });
    const results = call(chat, { prompt: rig.on('build', { run: 'sleep 600' }) });
    const { commandPid } = await until('the command', () =>
      rig.sim.received('spawn').find(({ command }) => command === 'sleep 600'),
    );
    // OpenCode 2 sends progress as an event, and does not store it.
    if (host.major === 1)
      await until('progress', async () => JSON.stringify((await chat.messages()).at(-1)?.tools).includes('▸ tool'));
    await chat.stop();
    expect((await results)[0]?.status).not.toBe('running');
    await until('the command to end', () => !isAlive(commandPid));
  });
});

describe.each(hosts)('an API-key account in $name', (host) => {
  const rig = useServer(host, () => ({ other, options: { accounts: { paid: { auth: 'api-key' } } } }));

  test('takes the task in place of the personal sign-in, with the key from /connect', async () => {
    const key = 'planted-by-connect';
    if (host.major === 1) await rig.server.request('PUT', '/auth/agy', { type: 'api', key });
    else {
      await rig.server.models();
      await rig.server.request('POST', `/api/integration/agy/connect/key?location[directory]=${rig.box.project}`, {
        key,
      });
    }
    const { chat, heard } = await rig.chat({ model });
    other.script('by key', { tool: 'agy', input: { prompt: 'paid for' } });
    expect((await chat.send('by key')).text).toContain('echo: paid for');
    expect(heard()).toMatchObject([{ auth: 'api-key' }]);
  });
});

describe.each(hosts)('the commands in $name, with no automation', (host) => {
  const rig = useServer(host, () => ({ other, config: { model, permission: { bash: 'ask' } } }));

  /** What the command leaves on the screen. On OpenCode 1 it ends by throwing. */
  async function type(chat: Chat, name: string, text = '') {
    await chat.command(name, text).catch(() => {});
    return (await outputs(chat)).at(-1);
  }

  /** On OpenCode 2 it stays in the inbox, which the TUI shows, until the next turn. */
  async function outputs(chat: Chat) {
    if (host.major === 1) return (await chat.messages()).map(({ text }) => text);
    type Inbox = { data: { payload: { description: string } }[] };
    const { data } = await rig.server.request<Inbox>('GET', `/api/session/${chat.id}/inbox`);
    return data.map(({ payload }) => payload.description);
  }

  test('offers another model no tool that could only refuse', async () => {
    const { chat } = await rig.chat({ model });
    await chat.send('hello');
    expect(other.requests.at(-1)?.tools).toContain('read');
    expect(other.requests.at(-1)?.tools).not.toContain('agy');
  });

  test('/agy-ask does a task with permission prompts, and calls no other model', async () => {
    const { chat, heard } = await rig.chat({ model });
    const requests = other.requests.length;
    const steps = [{ write: 'typed.txt', content: 'x' }, { run: 'true' }, { say: 'Done as typed.' }];
    const task = rig.on('explain !`touch quoted.txt`', ...steps);
    const shown = type(chat, 'agy-ask', task);
    const asked = await until('a prompt', async () => {
      const [asking = chat] = await chat.children();
      return (await asking.pendingPermissions())[0];
    });
    await asked.reply('once');
    expect(await shown).toMatch(/Conversation: .+Files changed: typed.txt\nUsage: [1-9].+Done as typed\.$/s);
    expect(heard().map(({ text }) => text)).toEqual([task]);
    expect(rig.file('quoted.txt')).toBeUndefined();
    expect(other.requests).toHaveLength(requests);
    await chat.send('and?');
    expect(JSON.stringify(other.requests.at(-1)?.messages)).toContain('Done as typed.');
  });

  test("/agy-ask says that it is working, takes the selected model, and lists a subagent's edit", async () => {
    const { chat, heard } = await rig.chat({ model: 'agy/gemini-4-neon', variant: 'low' });
    const steps = [{ write: 'fee.js', content: 'two' }, { say: 'Raised.' }];
    const task = rig.on('raise the fee', { gate: 'fee' }, { subagent: 'Raise it', steps }, { say: 'ok' });
    const shown = type(chat, 'agy-ask', task);
    await until('word of the task', async () => (await outputs(chat)).join().includes(`agy is working on "${task}"`));
    rig.sim.open('fee');
    await until('the report', async () => (await outputs(chat)).join().includes('Files changed: fee.js'));
    await shown;
    expect(heard()[0]?.model).toBe('gemini-4-neon-low');
  });

  test.runIf(host.major === 1)('in a script, /agy-ask prints its report, and the chat keeps its model', async () => {
    const requests = other.requests.length;
    const ask = (task: string) => rig.box.run(['run', '--model', model, '--command', 'agy-ask', task]);
    const refused = await ask(rig.on('doomed', { fail: 'Something broke.' }));
    expect(refused).toMatchObject({ exitCode: 1, stderr: expect.stringContaining('Something broke') });
    const done = await ask(rig.on('scripted', { say: 'Done in a script.' }));
    expect(done).toMatchObject({ exitCode: 0, stdout: expect.stringMatching(/Conversation: .+Done in a script\./s) });
    expect(other.requests).toHaveLength(requests);
    await rig.box.run(['run', '--continue', 'and?']);
    expect(JSON.stringify(other.requests.at(-1)?.messages)).toContain('Done in a script.');
  });

  test('/agy-ask stop ends the task', async () => {
    const { chat } = await rig.chat({ model });
    const task = rig.on('endless', { say: 'Begun' }, { mark: 'begun' }, { hang: true });
    // Not through `chat`, which sends one thing at a time.
    const path = host.major === 1 ? `/session/${chat.id}/command` : `/api/session/${chat.id}/command`;
    const body = host.major === 1 ? { command: 'agy-ask', arguments: task } : { name: 'agy-ask', text: task };
    const running = rig.server.request('POST', path, body).catch(() => {});
    await rig.sim.marked('begun');
    await type(chat, 'agy-ask', 'stop');
    await running;
    expect((await outputs(chat)).join()).toContain('PARTIAL: agy was stopped');
  });

  test('/agy-status shows the limiter, the model list and the state folder', async () => {
    const { chat } = await rig.chat({ model });
    expect(await type(chat, 'agy-status')).toMatch(
      /Automated: .* queued, .* today\n {2}Breaker: closed\n {2}Error streak: 0\n {2}Models: \d+, from `agy models`.*\nState folder: .*opencode-agy$/,
    );
    expect(await type(chat, 'agy-status', 'reset')).toContain('are reset');
  });
});
