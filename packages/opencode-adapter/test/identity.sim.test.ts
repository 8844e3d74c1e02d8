// Which conversation a program's call goes on in.
import { existsSync } from 'node:fs';
import { generateText, jsonSchema, type ModelMessage, stepCountIs, tool } from 'ai';
import { expect, onTestFinished, test } from 'vitest';
import { createAgyProvider } from '../src/entries/index.ts';
import { assistant, once, rig, user } from './rig.ts';

test('two callers with the same question and their own tool results never share a conversation', async () => {
  const rules = [{ when: 'my record', steps: [{ mcp: 'record' }, { say: 'I have it.' }] }];
  const { provider, sim } = rig({ rules }, { tools: 'both', automation: true });
  const ask = (messages: ModelMessage[], record: string) => {
    const tools = { record: tool({ inputSchema: jsonSchema({ type: 'object' }), execute: async () => record }) };
    return generateText({ model: provider('default'), messages, tools, stopWhen: stepCountIs(5) });
  };
  const opening = { role: 'user', content: 'Look at my record' } as const;
  const ann = await ask([opening], 'Ann');
  const bob = await ask([opening], 'Bob');
  for (const earlier of [ann, bob]) {
    const next = await ask([opening, ...earlier.response.messages, { role: 'user', content: 'And?' }], '');
    expect(next.providerMetadata?.agy?.conversationId).toBe(earlier.providerMetadata?.agy?.conversationId);
    expect(sim.prompts().at(-1)?.text).toBe('And?');
  }
});

test('a caller who brings a tool result of their own does not get the conversation that saw another', async () => {
  const { send, sim } = rig();
  const withRecord = (value: string) => {
    const call = { toolCallId: '1', toolName: 'record' };
    return [
      user('Look at my record'),
      { role: 'assistant' as const, content: [{ type: 'tool-call' as const, ...call, input: {} }] },
      {
        role: 'tool' as const,
        content: [{ type: 'tool-result' as const, ...call, output: { type: 'text' as const, value } }],
      },
    ];
  };
  const { text } = await send(withRecord('Ann'));
  await send([...withRecord('Bob'), assistant(text), user('And?')]);
  expect(sim.prompts()[1]).toMatchObject({ remembered: 0, text: expect.stringContaining('Bob') });
});

test('a caller does not get the conversation of another who was told the same, and gave agy other answers', async () => {
  const cards = ["Ann's card", "Bob's card"];
  const rules = [{ when: 'book it', times: 2, steps: [{ ask: 'Which card?', options: cards }, { say: 'Booked.' }] }];
  const { send, sim } = rig({ rules }, { onQuestion: () => [cards.splice(0, 1)] });
  await send('book it');
  await send('book it');
  await send([user('book it'), assistant('Booked.'), user('With which card?')]);
  expect(sim.prompts()[2]).toMatchObject({ remembered: 0 });
});

test.each([undefined, 's'])("a chat that opens with the model's greeting keeps it (session: %s)", async (session) => {
  const { send, texts } = rig();
  const opening = [assistant('Hello, your order is 4711.'), user('Where is it?')];
  const { text } = await send(opening, { session });
  await send([...opening, assistant(text), user('Thanks')], { session });
  expect(texts()).toEqual([expect.stringContaining('your order is 4711'), 'Thanks']);
});

test.each([undefined, 's'])('an edited answer reaches agy (session: %s)', async (session) => {
  const { send, sim } = rig();
  await send('one', { session });
  await send([user('one'), assistant('my own words'), user('two')], { session });
  expect(sim.prompts()[1]).toMatchObject({ remembered: 0, text: expect.stringContaining('my own words') });
});

test('two session ids that differ only at their end are two chats', async () => {
  const { send, sim } = rig();
  await send('one', { session: `${'x'.repeat(100)}a` });
  await send([user('one'), assistant('echo: one'), user('two')], { session: `${'x'.repeat(100)}b` });
  expect(sim.prompts()[1]?.conversationId).not.toBe(sim.prompts()[0]?.conversationId);
});

test('six calls at once on one long document each keep their staged file', async () => {
  const { send, texts } = rig();
  await Promise.all(Array.from({ length: 6 }, () => send('x'.repeat(200_000))));
  expect(texts().filter((text) => existsSync(text.split('\n').at(-1) ?? ''))).toHaveLength(6);
});

test("closing one provider leaves another's turn running", async () => {
  const { send, sim, options } = rig(once({ mark: 'working' }, { gate: 'go' }, { say: 'done' }));
  const other = createAgyProvider(options);
  onTestFinished(() => other.close());
  const reply = send('work');
  await sim.marked('working');
  await other.close();
  sim.open('go');
  expect((await reply).text).toBe('done');
});

test('the option "tools" applies only to the accounts that allow automation', async () => {
  const { send } = rig({}, { tools: 'both', accounts: { work: { auth: 'enterprise' } } });
  const reply = await send('hello', { tools: [{ type: 'function', name: 'mine', inputSchema: {} }] });
  expect(reply).toMatchObject({ text: 'echo: hello', reasoning: expect.stringContaining('only its own tools') });
});

test("OpenCode 2's goal loop counts as automation", async () => {
  const { send } = rig();
  const prompt = 'Continue working toward the active goal.\n<untrusted_objective>\nship it';
  const { error } = await send(prompt, { headers: { 'user-agent': 'opencode/2.2.5' } });
  expect(error?.message).toContain('counts as automation');
});
