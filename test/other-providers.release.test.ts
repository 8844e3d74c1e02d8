import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import type { Step } from '@opencode-agy/agy-sim';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { type Chat, hosts, type OtherRequest, otherProviders, startOtherProvider, until } from './harness/index.ts';
import { flash, useServer } from './rig.ts';

const other = await startOtherProvider(otherProviders);
afterAll(() => other.close());

const command = 'touch asked; echo $((6 * 7))';
/** Our helper tools, our progress lines and notices, and agy's thoughts. */
const ownWords = /agy_permission|agy_card|apply_patch|[▸✓✗⚑◆●] |ponder/;

const lastRequest = () => other.requests.at(-1) as OtherRequest;
const chatIn = ({ messages }: OtherRequest) => messages.filter(({ role }) => role !== 'system');
const callsIn = ({ messages }: OtherRequest) => messages.flatMap(({ calls = [] }) => calls);
const textsIn = ({ messages }: OtherRequest, wanted: string) =>
  messages.flatMap(({ role, text }) => (role === wanted && text.trim()) || []);

describe.each(hosts)('leaving agy in $name', (host) => {
  const rig = useServer(host, () => ({
    other,
    files: { 'a.txt': 'one\ntwo\nthree\n' },
    config: { permission: { bash: { 'touch *': 'ask', 'mkdir *': 'deny' } } },
    scenario: { plan: 'personal' },
  }));
  const editCall = { tool: 'edit', input: { [host.major === 1 ? 'filePath' : 'path']: 'a.txt' } };
  /** The same turn, as this version and as version 0.1.0 stored it. */
  const chats = {} as Record<'new' | 'released', Chat>;

  beforeAll(async () => {
    const { chat } = await rig.chat();
    const steps = [{ run: command }, { edit: 'a.txt', from: 'two', to: '2' }];
    const reply = chat.send(
      rig.on('fix it', { think: 'Let me ponder.' }, { say: 'Looking.' }, ...steps, { say: 'Fixed.' }),
    );
    await (await chat.nextPermission()).reply('once');
    await reply;
    chats.new = chat;
    const exported = new URL(`released-chats/opencode-${host.major}.json`, import.meta.url);
    chats.released = await rig.server.importChat(fileURLToPath(exported));
  });

  describe.each(['new', 'released'] as const)('a %s chat', (age) => {
    test.each(otherProviders)('goes on with %s, is compacted there, and comes back', async (provider) => {
      const chat = await chats[age].fork();
      expect(await chat.send('next', { model: `${provider}/model` })).toMatchObject({
        error: undefined,
        text: 'other: next',
      });
      expect(callsIn(lastRequest())).toEqual([{ tool: host.shellTool, input: { command } }, editCall]);
      const output = age === 'new' ? '42' : '42\n[exit 0]';
      expect(textsIn(lastRequest(), 'tool')).toEqual([output, expect.stringContaining(' one\n-two\n+2\n')]);
      expect(textsIn(lastRequest(), 'assistant')).toEqual(['Looking.', 'Fixed.']);
      expect(lastRequest().tools.join()).not.toMatch(ownWords);

      expect(await chat.compact()).toMatchObject({
        error: undefined,
        text: expect.stringContaining('Summary by other'),
      });
      expect(JSON.stringify(chatIn(lastRequest()))).toContain('42');
      expect(JSON.stringify(chatIn(lastRequest()))).not.toMatch(ownWords);

      await chat.send('and then');
      expect(JSON.stringify(chatIn(lastRequest()))).not.toMatch(ownWords);

      expect((await chat.send('back', { model: flash })).error).toBeUndefined();
      expect(rig.sim.prompts().at(-1)?.text).toMatch(/Summary by other.*back$/s);
    });
  });

  test('the steps of a turn that ran out of quota are passed on', async () => {
    const { chat } = await rig.chat({ model: 'agy/claude-sonnet-5-5' });
    const failure = { fail: 'RESOURCE_EXHAUSTED (code 429): Individual quota reached. Resets in 2h39m52s.' };
    expect((await chat.send(rig.on('spend it', { run: 'echo spent' }, failure))).error).toMatch(/quota/);
    expect((await chat.send('next', { model: 'gemini/model' })).error).toBeUndefined();
    expect(textsIn(lastRequest(), 'tool')).toEqual(['spent']);
  });

  test('a rejected command is passed on with what the user said', async () => {
    const { chat } = await rig.chat();
    const reply = chat.send(rig.on('refuse it', { run: 'touch refused' }, { say: 'Understood.' }));
    await (await chat.nextPermission()).reply('reject', 'use trash');
    await reply;
    expect((await chat.send('next', { model: 'messages/model' })).error).toBeUndefined();
    expect(textsIn(lastRequest(), 'tool')).toEqual([expect.stringMatching(/Rejected, with feedback.*use trash/)]);
  });

  test('a stopped command is passed on with a result', async () => {
    const { chat } = await rig.chat();
    void chat.send(rig.on('stop it', { run: 'sleep 306' }));
    await chat.streamed('sleep 306');
    await chat.stop();
    expect((await chat.send('next', { model: 'responses/model' })).error).toBeUndefined();
    expect(callsIn(lastRequest())).toEqual([{ tool: host.shellTool, input: { command: 'sleep 306' } }]);
  });

  test('a command that a rule denies is passed on as denied, and nobody runs it', async () => {
    const { chat } = await rig.chat();
    await chat.send(rig.on('forbid it', { run: 'mkdir forbidden' }, { say: 'Understood.' }));
    await chat.send('next', { model: 'other/model' });
    expect(textsIn(lastRequest(), 'tool')).toEqual([expect.stringContaining('Denied by a rule')]);
    expect(existsSync(join(rig.box.project, 'forbidden'))).toBe(false);
  });

  describe('after a plan, a checklist and a command that outlasted its turn', () => {
    let slow: Chat;
    beforeAll(async () => {
      slow = (await rig.chat()).chat;
      const steps: Step[] = [
        { artifact: 'implementation_plan.md', content: '1. Build it.' },
        { checklist: [{ title: 'Build it', status: 'in_progress' }] },
        { run: 'echo built', waitMs: 0, until: 'build' },
        { say: 'The build is done.' },
      ];
      void slow.send(rig.on('build it', ...steps));
      await slow.streamed('Waiting for');
      await slow.send('meanwhile');
      rig.sim.open('build');
      await until('the late answer', async () => (await slow.messages()).some(({ text }) => text.includes('is done.')));
      await slow.idle();
    });

    test('the card that the new message passed says that the command is still running', async () => {
      const cards = (await slow.messages()).flatMap(({ tools }) => tools);
      expect(cards.map(({ output }) => output)).toContainEqual(expect.stringContaining('Still running'));
    });

    test.each(otherProviders)('%s gets the plan, the output and the late answer', async (provider) => {
      expect((await (await slow.fork()).send('next', { model: `${provider}/model` })).error).toBeUndefined();
      // OpenCode 2 has no such tool, and its card only draws the list.
      const checklist = host.major === 1 ? ['todowrite'] : [];
      expect(new Set(callsIn(lastRequest()).map(({ tool }) => tool))).toEqual(new Set([...checklist, host.shellTool]));
      expect(textsIn(lastRequest(), 'tool').join('\n')).not.toContain('Unfinished');
      expect(textsIn(lastRequest(), 'tool').at(-1)).toBe('built');
      expect(textsIn(lastRequest(), 'assistant').join('\n')).toMatch(/1\. Build it\..*The build is done\./s);
      expect(JSON.stringify(chatIn(lastRequest()))).not.toMatch(ownWords);
    });
  });

  test.runIf(host.major === 2)("the host's own tools would refuse to run a card", async () => {
    const reading = await (await rig.chat()).chat.send(rig.on('read it', { read: 'a.txt' }));
    const cards = [...(await chats.new.messages()), reading].flatMap(({ tools }) => tools);
    other.script(
      'replay',
      cards.map(({ name, input }) => ({ tool: name, input: input as object })),
    );
    const { chat } = await rig.chat({ model: 'other/model' });
    const { tools } = await chat.send('replay');
    expect(tools.map(({ output }) => output)).toEqual(Array(3).fill(expect.stringContaining('Invalid arguments')));
  });

  test('no title is made from our lines', () => {
    expect(JSON.stringify(other.titleRequests.map(chatIn))).not.toMatch(ownWords);
  });

  describe('once the plugin is removed', () => {
    beforeAll(async () => {
      rig.box.configure({ plugin: false });
      await rig.server.restart();
    });

    test.each(otherProviders)('%s gets the command and the edit', async (provider) => {
      const chat = await chats.new.fork();
      expect((await chat.send('next', { model: `${provider}/model` })).error).toBeUndefined();
      expect(textsIn(lastRequest(), 'tool')).toContain('42');
      expect(textsIn(lastRequest(), 'tool')).toContainEqual(expect.stringContaining('-two\n+2\n'));
    });
  });
});
