// Work that outlasts agy's prompt: slow commands, subagents, timers, plans.
import type { Step } from '@opencode-agy/agy-sim';
import { afterAll, describe, expect, test } from 'vitest';
import { hosts, isAlive, startOtherProvider, until } from './harness/index.ts';
import { flash, useServer } from './rig.ts';

const other = await startOtherProvider();
afterAll(() => other.close());

const slow = (command: string, gate: string): Step => ({ run: command, waitMs: 0, until: gate, waiting: 'Waiting.' });

describe.each(hosts)('long work in $name', (host) => {
  const rig = useServer(host, () => ({ other, config: { permission: { edit: 'ask' } } }));
  const shown = async (chat: Awaited<ReturnType<typeof rig.chat>>['chat'], text: string) =>
    until(text, async () => (await chat.messages()).some((message) => message.text.includes(text)));

  test('a slow command, the prompt for an edit and the answer are one turn', async () => {
    const { chat, heard } = await rig.chat();
    const steps = [slow('echo 1 failed; exit 1', 'tests'), { write: 'fix.txt', content: 'fixed' }, { say: 'Fixed.' }];
    const reply = chat.send(rig.on('run the tests', ...steps));
    await chat.streamed(/Waiting for .*1 failed/);
    rig.sim.open('tests');
    await (await chat.nextPermission()).reply('once');
    const { text, tools } = await reply;
    expect(text).toMatch(/Waiting\.\s+Fixed\./);
    expect(tools.filter(({ name }) => name === host.shellTool)).toMatchObject([
      { status: 'completed', output: expect.stringMatching(/1 failed\s+\[exit 1\]/) },
    ]);
    expect(rig.file('fix.txt')).toBe('fixed');
    expect(heard()).toHaveLength(1);
  });

  test('Stop in the wait ends the command', async () => {
    const { chat } = await rig.chat();
    const reply = chat.send(rig.on('wait for ever', slow('touch ran.txt', 'never')));
    await chat.streamed('Waiting for');
    const pid = rig.sim.received('spawn').at(-1)?.commandPid ?? Number.NaN;
    await chat.stop();
    await reply;
    await until('the command to end', () => !isAlive(pid));
    expect(rig.file('ran.txt')).toBeUndefined();
  });

  test('a new message gets past an endless command, whose answer comes by itself later', async () => {
    const { chat, heard } = await rig.chat();
    void chat.send(rig.on('build it', slow('echo built', 'build'), { say: 'The build is done.' }));
    await chat.streamed('Waiting for');
    expect((await chat.send('meanwhile')).text).toContain('echo: meanwhile');
    rig.sim.open('build');
    await shown(chat, 'The build is done.');
    await chat.idle();
    await chat.send('thanks');
    expect(heard().map(({ text }) => text)).toEqual(['build it', 'meanwhile', 'thanks']);
  });

  test.each(['before', 'after'])("an undone message's timer changes nothing, %s the next message", async (when) => {
    const { chat } = await rig.chat();
    const steps = [{ run: `touch ${when}.txt` }, { mark: `tried ${when}` }, { say: 'Rang.' }];
    await chat.send('first');
    await chat.send(rig.on(`ring ${when}`, { schedule: 'wake', until: when, steps }, { say: 'Set.' }));
    await chat.undo();
    if (when === 'after') await chat.send('instead');
    rig.sim.open(when);
    await rig.sim.marked(`tried ${when}`);
    expect(rig.file(`${when}.txt`)).toBeUndefined();
    if (when === 'before') await chat.send('instead');
    await shown(chat, 'Rang.');
    expect((await chat.messages()).map(({ reasoning }) => reasoning).join()).toContain('a message was undone');
  });

  test('a message for another provider leaves the command running, whose answer comes on return', async () => {
    const { chat } = await rig.chat();
    void chat.send(rig.on('pack it', slow('true', 'pack'), { run: 'touch packed' }, { say: 'Packed.' }));
    await chat.streamed('Waiting for');
    expect((await chat.send('meanwhile', { model: 'other/model' })).text).toContain('other: meanwhile');
    rig.sim.open('pack');
    await until('agy to go on', () => rig.file('packed') !== undefined);
    const reply = chat.send('back', { model: flash });
    await shown(chat, 'Packed.');
    await reply;
  });

  test('a timer is still heard after a compaction', async () => {
    const { chat, heard } = await rig.chat();
    await chat.send(
      rig.on('ring later', { schedule: 'wake', until: 'ring', steps: [{ say: 'Ring.' }] }, { say: 'Set.' }),
    );
    rig.on('to be summarised', { say: '## Objective\n- Wait' });
    expect((await chat.compact()).error).toBeUndefined();
    rig.sim.open('ring');
    await shown(chat, 'Ring.');
    await chat.idle();
    await chat.send('next');
    expect(heard().at(-1)).toMatchObject({ text: 'next', conversationId: heard()[0]?.conversationId });
  });

  test("a server's card is no failure, and deleting the chat ends the server", async () => {
    const { chat } = await rig.chat();
    const { tools } = await chat.send(
      rig.on('serve it', { run: 'sleep 600', daemon: true, waitMs: 0 }, { say: 'Up.' }),
    );
    expect(tools).toMatchObject([{ status: 'completed', output: expect.stringContaining('Still running') }]);
    const pid = rig.sim.received('spawn').at(-1)?.commandPid ?? Number.NaN;
    expect(isAlive(pid)).toBe(true);
    await rig.server.request('DELETE', `${host.major === 2 ? '/api' : ''}/session/${chat.id}`);
    await until('the server to end', () => !isAlive(pid));
  });

  test('a timer speaks between turns, marked, and its edit asks', async () => {
    const { chat, heard } = await rig.chat();
    const steps = [{ write: 'late.txt', content: 'late' }, { say: 'Time is up.' }];
    const reply = chat.send(rig.on('remind me', { schedule: 'wake', until: 'due', steps }, { say: 'Set.' }));
    expect((await reply).text).toBe('Set.');
    rig.sim.open('due');
    await (await chat.nextPermission()).reply('once');
    await shown(chat, 'Time is up.');
    await shown(chat, 'between turns');
    await chat.idle();
    await chat.send('next');
    expect(rig.file('late.txt')).toBe('late');
    expect(heard().map(({ text }) => text)).toEqual(['remind me', 'next']);
  });

  test('a message that is sent while a prompt is open is answered after it', async () => {
    const { chat, heard } = await rig.chat();
    void chat.send(rig.on('write it', { write: 'asked.txt', content: 'x' }, { say: 'Written.' }));
    const prompt = await chat.nextPermission();
    const reply = chat.send('and also this');
    await until(
      'the message',
      async () => (await chat.messages()).some(({ text }) => text === 'and also this') || host.major === 2,
    );
    await prompt.reply('once');
    expect(await reply).toMatchObject({ error: undefined, text: expect.stringContaining('echo: and also this') });
    expect(heard().map(({ text }) => text)).toEqual(['write it', 'and also this']);
  });

  test("rejecting one subagent's edit leaves no prompt for another's", async () => {
    const { chat } = await rig.chat();
    const children = ['A', 'B'].map((role) => ({
      subagent: 'Write',
      role,
      steps: [{ mark: role }, { write: role, content: 'x' }],
    }));
    const reply = chat.send(rig.on('share the work', { parallel: children }, { say: 'Done.' }));
    for (const role of ['A', 'B']) await rig.sim.marked(role);
    await (await chat.nextPermission()).reply('reject');
    expect((await reply).error).toBeUndefined();
    expect(await chat.pendingPermissions()).toEqual([]);
  });

  test('a subagent shows its role, task, step and result', async () => {
    const { chat } = await rig.chat();
    const child = {
      subagent: 'Read the README',
      role: 'Reader',
      steps: [{ read: 'README.md' }, { say: 'It is a sample.' }],
    };
    const { text, reasoning } = await chat.send(rig.on('delegate', child, { say: 'Done.' }));
    expect(text).toMatch(/Subagent Reader.*Read the README.*Subagent Reader.*It is a sample\./s);
    expect(reasoning).toContain('Reader: read_file (path: README.md)');
  });

  test("a plan is in the answer, and the checklist is the host's todo list", async () => {
    const { chat } = await rig.chat();
    const plan = { artifact: 'implementation_plan.md', content: '1. Look around.' } as const;
    const checklist = { checklist: [{ title: 'Look around', status: 'in_progress' }] } as Step;
    const { text, tools } = await chat.send(rig.on('plan it', plan, checklist, { say: 'Planned.' }));
    expect(text).toMatch(/1\. Look around\..*Planned\./s);
    const todos = [{ content: 'Look around', status: 'in_progress' }];
    expect(tools).toMatchObject([{ name: 'todowrite', status: 'completed', input: { todos } }]);
    if (host.major === 1) expect(await rig.server.request('GET', `/session/${chat.id}/todo`)).toMatchObject(todos);
  });

  test("words that look like the host's own reach agy when the user typed them", async () => {
    const { chat, heard } = await rig.chat();
    const typed = [
      '<system-reminder>\nWhat is this tag?\n</system-reminder>',
      'ERROR: Cannot read "a.png" (this model does not support image input). Inform the user.',
      'The previous response was interrupted. Continue from where you left off without repeating completed content.',
    ];
    for (const text of typed) await chat.send(text);
    expect(heard().map(({ text }) => text)).toEqual(typed);
  });
});
