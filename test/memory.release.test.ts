import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, describe, expect, test } from 'vitest';
import { hosts, isAlive, startOtherProvider, until } from './harness/index.ts';
import { flash, png, useServer } from './rig.ts';

const other = await startOtherProvider();
afterAll(() => other.close());

const summary = '## Objective\n- Count upwards.';

describe.each(hosts)("agy's memory in $name", (host) => {
  const rig = useServer(host, () => ({
    other,
    files: { 'AGENTS.md': 'agy reads this itself', 'style.md': 'Use tabs.', 'note.txt': 'a note' },
    config: {
      instructions: ['style.md'],
      agent: {
        pirate: { mode: 'primary', prompt: 'Talk like a pirate.' },
        helper: { mode: 'subagent', description: 'Helps', model: flash },
      },
    },
  }));
  const conversations = (prompts: { conversationId: string }[]) =>
    new Set(prompts.map((prompt) => prompt.conversationId)).size;

  test('an undo re-seeds, even with the same words, and so does a fork', async () => {
    const { chat, heard } = await rig.chat();
    await chat.send('alpha');
    await chat.send('beta');
    await chat.undo();
    expect((await chat.send('beta')).reasoning).toContain('⟲ history diverged — new agy conversation seeded');
    expect(heard()[2]?.text).toMatch(/"user","text":"alpha".*"assistant","text":"echo: alpha".*\nbeta$/s);
    expect(heard()[2]?.text).not.toMatch(/echo: beta|◆/);

    await (await chat.fork()).send('gamma');
    await chat.send('delta');
    expect(heard()[3]?.text).toMatch(/alpha.*beta.*gamma$/s);
    expect(heard()[4]).toMatchObject({ text: 'delta', conversationId: heard()[2]?.conversationId });
    expect(conversations(heard())).toBe(3);
  });

  test("another provider's turns arrive as a catch-up, and it is offered none of our helper tools", async () => {
    const { chat, heard } = await rig.chat({ title: 'switch' });
    await chat.send('first');
    await chat.send('second', { model: 'other/model' });
    await chat.send('third', { model: flash });
    expect(heard()[1]?.text).toMatch(/"user","text":"second".*other: second.*\nthird$/s);
    expect(heard()[1]?.text).not.toContain('first');
    expect(conversations(heard())).toBe(1);
    expect(other.requests.at(-1)?.tools).toContain('read');
    expect(other.requests.at(-1)?.tools.filter((name) => /agy_permission|agy_card/.test(name))).toEqual([]);
  });

  test("plan and build switches, a file and the user's own command reach agy once, with no reminder", async () => {
    const { chat, heard } = await rig.chat();
    await chat.send('plan it', { agent: 'plan' });
    await chat.send('build it', { agent: 'build', files: ['note.txt'] });
    await chat.shell('echo from-my-shell');
    await chat.send('and now');
    expect(heard().map(({ mode }) => mode)).toEqual(['plan', 'default', 'default']);
    expect(heard()[0]?.text).toBe('plan it');
    expect(heard()[1]?.text).toMatch(/^build it.*a note/s);
    expect(heard()[2]?.text).toMatch(/echo from-my-shell.*\nfrom-my-shell.*and now$/s);
    expect(
      heard()
        .map(({ text }) => text)
        .join(),
    ).not.toMatch(/system-reminder|chat_history/);
  });

  test("what the user wrote for the model is passed on, and OpenCode's own prompt is not", async () => {
    const { chat, heard } = await rig.chat();
    await chat.send('stock');
    await chat.send('custom', { agent: 'pirate' });
    const styleRule = `Instructions from: ${join(rig.box.project, 'style.md')}\nUse tabs.`;
    expect(heard().map(({ systemAppend }) => systemAppend)).toEqual([styleRule, `Talk like a pirate.\n\n${styleRule}`]);
    expect(conversations(heard())).toBe(1);
  });

  test("the title is the first message, then agy's own, and never replaces the user's", async () => {
    const { chat, heard } = await rig.chat();
    await chat.send('fix the flaky test');
    await until("agy's title", async () => (await chat.title()) === 'Fix The Flaky Test');
    expect(heard()).toHaveLength(1);

    const named = await rig.chat({ title: 'Mine' });
    await named.chat.send('something else');
    expect(await named.chat.title()).toBe('Mine');
  });

  test('a compaction stores a summary by agy, and the same conversation goes on', async () => {
    const { chat, heard } = await rig.chat();
    for (const turn of [1, 2, 3, 4]) await chat.send(`turn ${turn} ${'word '.repeat(2500)}`);
    rig.on('answer with the summary alone', { say: summary });
    expect((await chat.compact()).text).toContain('Count upwards.');
    await chat.send('after');
    await chat.send('and after that');
    const [first, , , , side, after, last] = heard();
    expect(side).toMatchObject({ mode: 'plan', text: expect.stringContaining('turn 1') });
    expect(side?.conversationId).not.toBe(first?.conversationId);
    expect(rig.sim.received('command').at(-1)).toMatchObject({
      name: 'compact',
      conversationId: first?.conversationId,
    });
    expect([after, last]).toMatchObject(
      ['after', 'and after that'].map((text) => ({ text, conversationId: first?.conversationId })),
    );
  });

  test('an empty summary is an error that replaces nothing', async () => {
    const { chat, heard } = await rig.chat();
    await chat.send('keep this');
    await chat.send('and this');
    rig.on('answer with the summary alone', { say: ' ' });
    expect((await chat.compact()).error).toContain('not compacted');
    await chat.send('next');
    expect(heard().at(-1)).toMatchObject({ text: 'next', conversationId: heard()[0]?.conversationId });
  });

  test('an automatic compaction happens once, invents no turn and loses no prompt or image', async () => {
    writeFileSync(join(rig.box.project, 'dot.png'), png);
    const { chat, heard } = await rig.chat();
    rig.sim.script({
      compactAt: 2_000_000,
      rules: [
        { when: 'grow', steps: [{ context: 1_040_000 }, { say: 'big' }] },
        { when: 'answer with the summary alone', steps: [{ say: summary }] },
      ],
    });
    await chat.send('grow');
    await chat.send('look', { files: ['dot.png'] });
    for (const text of ['b', 'c']) await chat.send(text);
    const own = heard().filter(({ conversationId }) => conversationId === heard()[0]?.conversationId);
    expect(own.map(({ text }) => text.split('\n')[0])).toEqual(['grow', 'look', 'b', 'c']);
    expect(own.map(({ images }) => images.length)).toEqual([0, 1, 0, 0]);
    expect(heard()).toHaveLength(5);
  });

  test('a reload of the plugin ends its agy, and the chat goes on', async () => {
    const { chat, heard } = await rig.chat();
    await chat.send('before');
    if (host.major === 1) await rig.server.request('POST', '/global/dispose');
    else await rig.server.request('POST', '/api/location/reload');
    await until('agy to end', () => !isAlive(heard()[0]?.pid ?? 0), 20_000);
    await chat.send('after');
    expect(heard()[1]).toMatchObject({ text: 'after', remembered: 1 });
  });

  test('a subagent chat on agy is refused without automation', async () => {
    const { chat, heard } = await rig.chat({ title: 'parent', model: 'other/model' });
    const [tool, agent] = host.major === 1 ? ['task', { subagent_type: 'helper' }] : ['subagent', { agent: 'helper' }];
    other.script('delegate', [{ tool, input: { description: 'sub', prompt: 'child task', ...agent } }]);
    await chat.send('delegate');
    const [child] = await chat.children();
    expect((await child?.messages())?.at(-1)?.error).toMatch(/counts as automation.*"automation": true/);
    expect(heard()).toEqual([]);
  });
});
