import { generateText, type ModelMessage, Output, stepCountIs, streamText, tool } from 'ai';
import { describe, expect, test } from 'vitest';
import * as z from 'zod';
import { findAgyError } from '../../src/entries/index.ts';
import { always, rig } from '../rig.ts';

const model = 'gemini-3.8-flash';

test("a program gets agy's text as it is", async () => {
  const { send } = rig(always({ say: [' a\r', '\nb \u001b[1m', '\n'] }));
  expect((await send('go')).text).toBe(' a\r\nb \u001b[1m\n');
});

test('each effort runs the nearest that the model has, and any other than the one asked for is a warning', async () => {
  const variants = { max: { agyModelId: 'y-medium' } };
  const models = ['x-low', 'x-high', 'y-medium', 'plain'];
  const { send, sim } = rig({ models }, { models: { y: { variants } } });
  const cases = [
    { model: 'x', reasoning: 'low', runs: 'x-low' },
    { model: 'x', reasoning: 'none', runs: 'x-low', warns: 'no effort "none", so it runs at "low"' },
    { model: 'x', reasoning: 'medium', runs: 'x-low', warns: 'runs at "low"' },
    { model: 'x', reasoning: 'max', runs: 'x-high', warns: 'runs at "high"' },
    { model: 'x', reasoning: 'provider-default', runs: 'x-high', warns: 'No effort was given, so x-high runs' },
    { model: 'x', runs: 'x-high', warns: 'No effort was given' },
    { model: 'x-high', runs: 'x-high' },
    { model: 'x-high', reasoning: 'high', runs: 'x-high' },
    { model: 'x-high', reasoning: 'low', runs: 'x-high', warns: '"low" is ignored' },
    { model: 'x-low', providerOptions: { agy: { variant: 'high' } }, runs: 'x-high' },
    { model: 'y', reasoning: 'max', runs: 'y-medium' },
    { model: 'plain', runs: 'plain' },
    { model: 'plain', reasoning: 'low', runs: 'plain', warns: 'has no such effort' },
  ];
  for (const { runs, warns, ...call } of cases) {
    const { warnings } = await send('go', call);
    const expected = warns ? [{ feature: 'reasoning', details: expect.stringContaining(warns) }] : [];
    expect(sim.prompts().at(-1)?.model, JSON.stringify(call)).toBe(runs);
    expect(warnings, JSON.stringify(call)).toMatchObject(expected);
  }
});

test.each([
  [{ sessionID: 'a' }, '"providerOptions.agy.sessionID" is not an option. Did you mean "sessionId"?'],
  [{ sessionId: 7 }, '"providerOptions.agy.sessionId" must be text, got 7.'],
  [{ variant: '' }, '"providerOptions.agy.variant" must be text that is not empty, got "".'],
])('providerOptions.agy of %j fails the call before agy starts', async (agy, message) => {
  const { provider, sim } = rig();
  const error = await generateText({ model: provider(model), prompt: 'go', providerOptions: { agy } }).catch(
    findAgyError,
  );
  expect(error).toMatchObject({ kind: 'bad-input', message });
  expect(sim.starts()).toEqual([]);
});

test("findAgyError finds nothing in another's error", () => {
  expect(findAgyError(new Error('other', { cause: new Error('inner') }))).toBeUndefined();
});

describe('structured output', () => {
  const output = Output.object({ schema: z.object({ text: z.string() }) });
  const mended = {
    rules: [
      { when: 'first', steps: [{ say: 'Let me see.' }, { run: 'true' }, { say: '{"text": 1}' }] },
      { when: 'does not fit', steps: [{ say: 'Sorry:\n```json\n{"text": "a\\r\\n"}\n```' }] },
    ],
  };

  test.each([
    ['with no session id', {}, {}],
    ['with a session id', { sessionId: 's' }, {}],
    ['from headless to ACP', {}, { automation: true }],
  ])('is mended, and the next call goes on in the same conversation %s', async (_, agy, options) => {
    const { provider, sim } = rig(mended, { permissions: 'allow', ...options });
    const call = { model: provider(model), providerOptions: { agy } };
    const messages: ModelMessage[] = [{ role: 'user', content: 'first' }];
    const first = await generateText({ ...call, messages, output });
    expect(first.output).toEqual({ text: 'a\r\n' });
    messages.push(...first.response.messages, { role: 'user', content: 'second' });
    await generateText({ ...call, messages });
    expect(sim.prompts().at(-1)).toMatchObject({ text: 'second', conversationId: sim.prompts()[0]?.conversationId });
  });

  test("streams, after a call of the program's own tool", async () => {
    const steps = [{ say: 'I will ask.' }, { mcp: 'secret' }, { say: '{"text":"7"}' }];
    const { provider } = rig(always(...steps), { tools: 'both', automation: true });
    const tools = { secret: tool({ inputSchema: z.object({}), execute: async () => '7' }) };
    const result = streamText({ model: provider(model), prompt: 'go', output, tools, stopWhen: stepCountIs(3) });
    expect(await result.output).toEqual({ text: '7' });
  });

  test('with no schema may be a list', async () => {
    const { provider } = rig(always({ say: 'Here:\n[1, 2]' }));
    const result = await generateText({ model: provider(model), prompt: 'go', output: Output.json() });
    expect(result.output).toEqual([1, 2]);
  });

  test("tells agy the output's name and description", async () => {
    const { provider, texts } = rig(always({ say: '{}' }));
    const named = Output.object({ schema: z.object({}), name: 'Invoice', description: 'Sums are in cents.' });
    await generateText({ model: provider(model), prompt: 'go', output: named });
    expect(texts()[0]).toMatch(/"title":"Invoice".*"description":"Sums are in cents."/);
  });

  test('that cannot be mended is thrown once, typed', async () => {
    const { provider, texts } = rig(always({ say: 'No.' }));
    const error = await generateText({ model: provider(model), prompt: 'go', output }).catch(findAgyError);
    expect(error).toMatchObject({ kind: 'bad-output', detail: 'agy said: No.' });
    expect(texts()).toHaveLength(2);
  });
});
