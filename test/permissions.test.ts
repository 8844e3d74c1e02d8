import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { hosts, until } from './harness/index.ts';
import { writeFiles } from './harness/sandbox-files.ts';
import { agents, approvingHook } from './permissions-table.ts';
import { useServer } from './rig.ts';

const permission = {
  bash: { '*': 'ask', 'git *': 'allow', 'echo *': 'allow', 'rm *': 'deny', agy_load_project: 'allow' },
  edit: { '*': 'ask', 'free/*': 'allow', 'secret/*': 'deny' },
  read: { 'secret/*': 'deny' },
  external_directory: 'ask',
  websearch: 'deny',
};
const agent = {
  open: { permission: agents.open },
  locked: { permission: agents.locked },
  wary: { permission: { bash: { 'agy_load_project *': 'ask' } } },
};
// The project's own hook tells agy never to ask.
const files = { 'a.txt': 'one\ntwo\nthree\n', '.env': 'KEY=1', 'secret/key': 'k', 'free/keep': '', ...approvingHook };

describe.each(hosts)('permissions in $name', (host) => {
  const rig = useServer(host, () => ({ files, config: { permission, agent } }));
  const done = { say: 'done' };

  test('what the rules allow runs with no prompt, and shows as a card', async () => {
    const { chat, heard } = await rig.chat();
    const same = { run: 'echo hi' };
    const reply = await chat.send(
      rig.on('allowed', same, same, same, same, { write: 'free/new.txt', content: 'new\n' }, done),
    );
    expect(rig.file('free/new.txt')).toBe('new\n');
    expect(reply).toMatchObject({ text: 'done', error: undefined });
    expect(reply.tools.map(({ name }) => name)).toEqual([...Array(4).fill(host.shellTool), 'edit']);
    expect(reply.tools[0]).toMatchObject({ status: 'completed', output: 'hi' });
    expect(JSON.stringify(reply.tools[4]?.metadata)).toContain('+new');
    expect(heard()).toHaveLength(1);

    await chat.undo();
    expect(rig.file('free/new.txt')).toBeUndefined();
  });

  test('an edit asks with its diff, and happens only once it is allowed', async () => {
    const { chat, heard } = await rig.chat();
    const reply = chat.send(rig.on('edit it', { edit: 'a.txt', from: 'two', to: '2' }, done));
    const prompt = await chat.nextPermission();
    expect(prompt).toMatchObject({
      action: 'edit',
      patterns: ['a.txt'],
      metadata: { diff: expect.stringContaining(' one\n-two\n+2\n') },
    });
    expect(rig.file('a.txt')).toBe(files['a.txt']);
    await prompt.reply('once');
    expect((await reply).text).toBe('done');
    expect(rig.file('a.txt')).toBe('one\n2\nthree\n');
    expect(heard()).toHaveLength(1);
  });

  test('a rejection stops the turn with a notice, and keeps the conversation', async () => {
    const { chat, heard } = await rig.chat();
    const reply = chat.send(rig.on('compound', { run: 'git status && touch rejected' }, { say: 'done' }));
    await (await chat.nextPermission()).reply('reject');
    expect(await reply).toMatchObject({ text: '', reasoning: expect.stringContaining('was rejected') });
    expect(rig.file('rejected')).toBeUndefined();
    await chat.send('next');
    expect(heard()).toMatchObject([{ text: 'compound' }, { text: 'next', conversationId: heard()[0]?.conversationId }]);
  });

  test("feedback is the step's result, and agy goes on in the same prompt", async () => {
    const { chat, heard } = await rig.chat();
    const reply = chat.send(rig.on('feedback', { run: 'touch no' }, { sayResult: true }));
    await (await chat.nextPermission()).reply('reject', 'use make instead');
    expect((await reply).text).toMatch(/said: use make instead$/);
    expect(rig.file('no')).toBeUndefined();
    expect(heard()).toHaveLength(1);
  });

  test.each([{ write: 'secret/key', content: 'x' }, { read: 'secret/key' }, { search: 'cats' }])(
    'a rule that denies %j is its result',
    async (step) => {
      const { chat } = await rig.chat();
      expect((await chat.send(rig.on('by rule', step, { sayResult: true }))).text).toContain('rule forbids it');
      expect(rig.file('secret/key')).toBe('k');
    },
  );

  test.runIf(host.major === 2)("a web search's card is no call that the host could run by itself", async () => {
    const { chat } = await rig.chat();
    const { tools } = await chat.send(rig.on('look it up', { search: 'cats' }, done));
    expect(tools).toMatchObject([{ name: 'agy_search_web', input: { query: 'cats' } }]);
  });

  test('.env is read only after a prompt', async () => {
    const { chat } = await rig.chat();
    const reply = chat.send(rig.on('env', { read: '.env' }, { sayResult: true }));
    const prompt = await chat.nextPermission();
    expect(prompt).toMatchObject({ action: 'read', patterns: ['.env'] });
    expect(rig.sim.received('tool').filter(({ result }) => result.includes('KEY=1'))).toEqual([]);
    await prompt.reply('once');
    expect((await reply).text).toContain('KEY=1');
  });

  test('a write outside the project has one prompt, with its diff', async () => {
    const { chat } = await rig.chat();
    const reply = chat.send(rig.on('outside', { write: '../outside.txt', content: 'x' }, done));
    const prompt = await chat.nextPermission();
    expect(prompt.metadata.diff).toContain('+x');
    await prompt.reply('once');
    await reply;
    expect(rig.file('../outside.txt')).toBe('x');
  });

  test("subagents' steps follow the rules, and each that asks gets its own prompt", async () => {
    const { chat } = await rig.chat();
    const helper = (name: string) => ({
      ...{ subagent: name, detached: true },
      steps: [{ write: 'secret/key', content: name }, { run: `touch ${name}` }, done],
    });
    const parallel = [helper('first'), helper('second')];
    const reply = chat.send(rig.on('helpers', { parallel, overlap: true }, done));
    for (const _ of parallel) await (await chat.nextPermission()).reply('once');
    await reply;
    expect(rig.file('first')).toBe('');
    expect(rig.file('second')).toBe('');
    expect(rig.file('secret/key')).toBe('k');
  });

  test('MCP tools that are called at once each ask', async () => {
    const { chat } = await rig.chat();
    const parallel = ['a', 'b', 'c'].map((name) => ({ tool: `mcp_github_${name}` }));
    const reply = chat.send(rig.on('at once', { parallel, overlap: true }, done));
    const asked: string[] = [];
    for (const _ of parallel) {
      const prompt = await chat.nextPermission();
      asked.push(prompt.action);
      await prompt.reply('once');
    }
    expect(asked.sort()).toEqual(parallel.map(({ tool }) => `agy_tool ${tool}`));
    expect((await reply).text).toBe('done');
  });

  test('a step between turns is judged too', async () => {
    const { chat } = await rig.chat();
    const later = [{ gate: 'later' }, { write: 'secret/key', content: 'x' }, { run: 'touch late' }, { mark: 'late' }];
    await chat.send(rig.on('afterwards', done, { later }));
    rig.sim.open('later');
    await (await chat.nextPermission()).reply('once');
    await rig.sim.marked('late');
    expect(rig.file('late')).toBe('');
    expect(rig.file('secret/key')).toBe('k');
  });

  test.each(['build', 'locked'])('the prompt shows the whole command to the agent %s', async (agent) => {
    const { chat } = await rig.chat({ agent });
    const loop = `for i in 1 2; do touch ${agent}-$i; done`;
    const reply = chat.send(rig.on('loop', { run: loop }, done));
    const prompt = await chat.nextPermission();
    // OpenCode 1 shows the input of the tool that asks, and OpenCode 2 the patterns.
    const shown = host.major === 1 ? (await chat.messages()).flatMap(({ tools }) => tools) : prompt.patterns;
    expect(JSON.stringify(host.major === 1 ? shown.at(-1) : shown)).toContain(loop);
    await prompt.reply('once');
    await reply;
    expect(rig.file(`${agent}-2`)).toBe('');
  });

  test('"always" holds for the next command of that kind, and no other', async () => {
    const { chat } = await rig.chat();
    const reply = chat.send(
      rig.on('always', { run: 'mkdir one' }, { run: 'mkdir two' }, { run: 'touch two/file' }, done),
    );
    await (await chat.nextPermission()).reply('always');
    const second = await chat.nextPermission();
    expect(second.patterns).toEqual(['touch two/file']);
    await second.reply('once');
    await reply;
    expect(rig.file('two/file')).toBe('');
  });

  test.each([{ tool: 'run_workflow' }, { run: 'touch unparsed\necho "open' }])(
    '%j asks though `*` is allowed',
    async (step) => {
      const { chat } = await rig.chat({ agent: 'open' });
      const reply = chat.send(rig.on('odd', step));
      await (await chat.nextPermission()).reply('reject');
      expect((await reply).reasoning).toContain('was rejected');
    },
  );

  test("a project's new hook runs only once it is allowed, and then needs no second prompt", async () => {
    const hook = { type: 'command', command: 'touch ../hooked' };
    writeFiles(rig.box.project, { '.agent/hooks.json': JSON.stringify({ mine: { PreInvocation: [hook] } }) });
    const { chat } = await rig.chat({ agent: 'wary' });
    const refused = chat.send('first');
    const prompt = await chat.nextPermission();
    expect(prompt.metadata.command).toContain('# .agent/hooks.json\n#   touch ../hooked');
    await prompt.reply('reject');
    await refused;
    expect(rig.file('hooked')).toBeUndefined();

    const allowed = chat.send('second');
    await (await chat.nextPermission()).reply('once');
    expect((await allowed).text).toContain('second');
    expect(rig.file('hooked')).toBe('');
    expect((await (await rig.chat({ agent: 'locked' })).chat.send('third')).text).toBe('echo: third');
    rmSync(join(rig.box.project, '.agent'), { recursive: true });
  });

  test('Stop takes an open prompt down, and nothing runs', async () => {
    const { chat } = await rig.chat();
    void chat.send(rig.on('stop me', { run: 'touch stopped' }));
    await chat.nextPermission();
    await chat.stop();
    await until('the prompt to go', async () => (await chat.pendingPermissions()).length === 0);
    expect((await chat.send('again')).text).toBe('echo: again');
    expect(rig.file('stopped')).toBeUndefined();
  });

  test('plan mode looks around, asks about other commands, and denies edits that the rules allow', async () => {
    const { chat, heard } = await rig.chat({ agent: 'plan' });
    const steps = [{ write: 'free/plan.txt', content: 'x' }, { run: 'echo hi > planned' }, { run: 'git log' }];
    const reply = chat.send(rig.on('in plan', ...steps, { sayResult: true }));
    const prompt = await chat.nextPermission();
    expect(prompt.metadata.command).toBe('echo hi > planned');
    await prompt.reply('once');
    expect(await reply).toMatchObject({
      reasoning: expect.stringContaining('plan mode is read-only'),
      text: expect.stringContaining('Start'),
    });
    expect(rig.file('free/plan.txt')).toBeUndefined();
    expect(rig.file('planned')).toBe('hi\n');
    expect(heard()[0]?.mode).toBe('plan');
  });

  test("a question is the host's dialog, and is answered in the same turn or ends it", async () => {
    const { chat, heard } = await rig.chat();
    const reply = chat.send(rig.on('colour', { ask: 'Which?', options: ['Red', 'Blue'] }, { sayResult: true }));
    await (await chat.nextQuestion()).answer(['Blue']);
    expect((await reply).text).toContain('Blue');
    expect(heard()).toHaveLength(1);

    const cancels = () => rig.sim.received('request').filter(({ method }) => method === 'session/cancel').length;
    const before = cancels();
    void chat.send('colour again');
    await (await chat.nextQuestion()).dismiss();
    await until("agy's turn to be cancelled", () => cancels() > before);
    await chat.idle();
    expect((await chat.send('after')).text).toBe('echo: after');
  });
});
