import { describe, expect, test } from 'vitest';
import { hasTmux, hostOf, hosts, until } from './harness/index.ts';
import { flash, openRig, readable, useServer } from './rig.ts';

const permission = {
  bash: { '*': 'ask', 'git *': 'allow', 'echo *': 'allow', 'rm *': 'deny' },
  edit: { '*': 'ask', 'free/*': 'allow', 'secret/*': 'deny' },
  read: { 'secret/*': 'deny' },
  external_directory: 'ask',
};
const files = { 'a.txt': 'one\ntwo\nthree\n', 'secret/key': 'k', 'free/keep': '' };

describe.each(hosts)('permissions in $name', (host) => {
  const rig = useServer(host, () => ({ files, config: { permission } }));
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
    expect(reply.tools[0]).toMatchObject({ status: 'completed', output: expect.stringContaining('hi\n[exit 0]') });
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
    const reply = chat.send(rig.on('compound', { run: 'git status && touch rejected' }, done));
    const prompt = await chat.nextPermission();
    expect(prompt.patterns).toContain('touch rejected');
    await prompt.reply('reject');
    expect(await reply).toMatchObject({ text: '', reasoning: expect.stringContaining('was rejected') });
    expect(rig.file('rejected')).toBeUndefined();
    await chat.send('next');
    expect(heard()).toMatchObject([{ text: 'compound' }, { text: 'next', conversationId: heard()[0]?.conversationId }]);
  });

  test('agy is told of feedback and of a rule that denies, and goes on', async () => {
    const { chat, heard } = await rig.chat();
    const reply = chat.send(rig.on('feedback', { run: 'touch no' }));
    await (await chat.nextPermission()).reply('reject', 'use make instead');
    expect((await reply).text).toMatch(/^echo:/);
    expect(heard()[1]?.text).toContain('use make instead');

    expect((await chat.send(rig.on('by rule', { write: 'secret/key', content: 'x' }))).reasoning).toContain(
      'rule forbids it',
    );
    expect([rig.file('no'), rig.file('secret/key'), heard().length]).toEqual([undefined, 'k', 4]);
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

  test.each([
    [{ tool: 'mcp_github_create_issue', input: { title: 'Bug' }, asks: true }, /^agy_tool mcp_github_create_issue$/],
    [{ run: 'git status "unclosed' }, /^agy_tool run_command .*unclosed/],
    [{ write: 'free/../../outside.txt', content: 'x' }, /^external_directory$/],
  ])('%j asks', async (step, action) => {
    const { chat } = await rig.chat();
    const reply = chat.send(rig.on('odd', step));
    const prompt = await chat.nextPermission();
    expect(prompt.action).toMatch(action);
    await prompt.reply('reject');
    expect((await reply).reasoning).toContain('was rejected');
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

  test('plan mode denies what the rules would allow', async () => {
    const { chat, heard } = await rig.chat({ agent: 'plan' });
    const reply = await chat.send(rig.on('in plan', { write: 'free/plan.txt', content: 'x', asks: true }));
    expect(reply.reasoning).toContain('plan mode is read-only');
    expect([rig.file('free/plan.txt'), heard()[0]?.mode]).toEqual([undefined, 'plan']);
  });

  test.each([
    [
      { write: 'unasked.txt', content: 'x', asks: false },
      /unasked\.txt.*without asking.*want you to be asked.*permissions\.ask/,
    ],
    [{ read: 'secret/key' }, /secret\/key.*rule forbids it/],
  ])('%j without a request stops the turn', async (step, message) => {
    const { chat } = await rig.chat();
    expect(readable((await chat.send(rig.on('unasked', step, { hang: true }))).error)).toMatch(message);
  });

  test("an unasked step that the rules allow, or a command that agy's own settings allow, stands", async () => {
    const { chat } = await rig.chat();
    const steps = [{ write: 'free/quiet.txt', content: 'x', asks: false }, { run: 'ls', asks: false }, done];
    expect(await chat.send(rig.on('quietly', ...steps))).toMatchObject({ text: 'done', error: undefined });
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

  test.skipIf(!hasTmux)('the prompt, a diff card and a command card are on the screen', async () => {
    const steps = [{ edit: 'a.txt', from: 'three', to: 'drei' }, { run: 'echo card-$((6*7))' }, { say: 'All done' }];
    const { box, close } = await openRig(host, {
      files,
      scenario: { rules: [{ when: '', steps }] },
      config: { permission, model: flash },
    });
    try {
      const tui = await box.tui();
      await tui.see('Gemini 3.8 Flash');
      await tui.type('go');
      await tui.keys('Enter');
      await tui.see(/Permission required.*a\.txt.*\+ drei/s);
      await tui.keys('Enter');
      await tui.see(/- three.*\+ drei.*\$ echo card-.*card-42.*All done/s);
      expect(await tui.screen()).not.toContain('Permission required');
    } finally {
      await close();
    }
  });
});

test('OpenCode 1.15, whose ask does not wait, gets a denial', async () => {
  const scenario = { rules: [{ when: 'go', steps: [{ run: 'touch ran' }] }] };
  const { sim, box, close } = await openRig(hostOf('1.15.0'), { scenario, config: { permission } });
  try {
    expect((await box.prompt('go', { model: flash })).stderr).toContain('does not wait for your answer');
    expect(sim.received('tool')).toEqual([]);
  } finally {
    await close();
  }
});
