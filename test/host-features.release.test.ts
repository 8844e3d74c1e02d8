import { fileURLToPath } from 'node:url';
import { describe, expect, test } from 'vitest';
import { hosts, until } from './harness/index.ts';
import { flash, useServer } from './rig.ts';

const meddler = fileURLToPath(new URL('meddling-plugin', import.meta.url));
const longRules = `${'Keep functions short.\n'.repeat(1200)}The last rule.`;

describe.each(hosts)('beside a plugin that rewrites every request, in $name', (host) => {
  const rig = useServer(host, () => ({
    files: { 'AGENTS.md': longRules },
    config: {
      plugin: [meddler],
      agent: { brief: { mode: 'primary', steps: 1 } },
      command: { audit: { template: 'Audit the code', description: 'an audit', subtask: true } },
    },
  }));
  const conversations = (prompts: { conversationId: string }[]) => new Set(prompts.map((one) => one.conversationId));

  test("the user is told once which of its hooks agy's steps do not pass", async () => {
    const { chat } = await rig.chat();
    expect((await chat.send('one')).reasoning).toMatch(
      /meddling-plugin cannot block agy's own commands.*execute\.before.*sets no variables/,
    );
    expect((await chat.send('two')).reasoning).not.toContain('meddling-plugin');
  });

  test('a chat stays in one conversation, which hears each message once, with what the plugin added', async () => {
    const { chat, heard } = await rig.chat();
    for (const text of ['first', 'second', 'third']) await chat.send(text);
    expect(conversations(heard()).size).toBe(1);
    expect(heard().map(({ text }) => text.match(/first|second|third/g))).toEqual([['first'], ['second'], ['third']]);
    expect(heard()[2]?.text).toMatch(/note \d+[\s\S]*third[\s\S]*note \d+/);
  });

  test('an undo is still noticed', async () => {
    const { chat, heard } = await rig.chat();
    await chat.send('kept');
    await chat.send('undone');
    await chat.undo();
    await chat.send('instead');
    expect(conversations(heard()).size).toBe(2);
    expect(heard()[2]?.text).not.toContain('undone');
  });

  test('steering leaves the running command alone', async () => {
    const { chat, heard } = await rig.chat();
    void chat.send(rig.on('build it', { run: 'echo built > built', until: 'go' }, { say: 'built' }));
    await chat.streamed('echo built');
    const reply = chat.send('and be brief');
    await rig.sim.until((record) => record.type === 'request' && JSON.stringify(record).includes('and be brief'));
    rig.sim.open('go');
    await reply;
    await until('the command to finish', () => rig.file('built'));
    expect(conversations(heard()).size).toBe(1);
  });

  test('the conversation goes on after a compaction', async () => {
    const { chat, heard } = await rig.chat();
    await chat.send('before');
    rig.on('is to be summarised', { say: '## Objective\n- A summary' });
    await chat.compact();
    await chat.send('after');
    await chat.send('later');
    expect(heard().at(-1)?.conversationId).toBe(heard()[0]?.conversationId);
  });

  test("its system text is forwarded, and OpenCode's own is not", async () => {
    const { chat, heard } = await rig.chat();
    await chat.send('hello');
    expect(heard()[0]?.systemAppend).toMatch(/do not have\.\nThe user likes plums\.\s+The user lives in Oslo\.$/);
    expect(heard()[0]?.systemAppend).not.toMatch(/<env>|<!--/);
  });

  test('an AGENTS.md that agy would cut is forwarded whole', async () => {
    const { chat, heard } = await rig.chat();
    await chat.send('hello');
    expect(heard()[0]?.systemAppend).toContain(longRules);
  });

  test('an agent that is limited to one step gets its answer', async () => {
    const { chat, heard } = await rig.chat({ agent: 'brief' });
    const reply = await chat.send(rig.on('be quick', { run: 'true' }, { say: 'All done.' }));
    expect(reply.text).toBe('All done.');
    expect(heard().map(({ text }) => text.includes('MAXIMUM STEPS'))).toEqual([false]);
  });

  test('a typed command that runs in a subagent is no automation', async () => {
    const { chat, heard } = await rig.chat();
    rig.on('Audit the code', { say: 'Nothing found.' });
    await chat.command('audit');
    const report = await until('the report to reach the chat', () => heard()[1]?.text);
    expect(report).toContain('Nothing found.');
    expect(report).not.toContain('in my shell');
    await chat.idle();
  });

  test('without automation, agy does the task of an @agent itself, and the user is told', async () => {
    const { chat, heard } = await rig.chat();
    const reply = await chat.send('@explore find the cart', { mentions: ['explore'] });
    expect(reply.reasoning).toMatch(/agy does the task itself.*"explore".*does not allow automation/);
    expect(heard()[0]?.text).toContain('Do the task yourself');
    expect(heard()[0]?.text).not.toContain('call the task tool');
    expect((await chat.send('thanks')).reasoning).not.toContain('explore');
  });

  test.runIf(host.major === 1)('a message that asks for JSON gets the object', async () => {
    const { chat } = await rig.chat();
    const schema = { type: 'object', properties: { sum: { type: 'number' } }, required: ['sum'] };
    const text = rig.on('add them', { run: 'true' }, { say: '{"sum": 4}' });
    const answer = await rig.server.request('POST', `/session/${chat.id}/message`, {
      model: { providerID: 'agy', modelID: flash.slice(4) },
      parts: [{ type: 'text', text }],
      format: { type: 'json_schema', schema },
    });
    expect(answer).toMatchObject({ info: { structured: { sum: 4 } } });
  });

  test('a compaction runs at the selected effort', async () => {
    const { chat, heard } = await rig.chat({ variant: 'low' });
    await chat.send('before');
    rig.on('is to be summarised', { say: '## Objective\n- A summary' });
    await chat.compact();
    expect(heard()[1]?.model).toBe('gemini-3.8-flash-low');
  });
});
