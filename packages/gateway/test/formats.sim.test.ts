import type OpenAI from 'openai';
import { afterAll, describe, expect, onTestFinished, test, vi } from 'vitest';
import {
  assistant,
  callsOf,
  image,
  model,
  paths,
  png,
  readUntil,
  resultFor,
  startRig,
  textOf,
  tool,
  user,
} from './rig.ts';

const rig = await startRig({
  rules: [
    { when: 'greet', steps: [{ context: 5000 }, { think: 'Hm.' }, { say: ['Hel', 'lo'] }] },
    { when: 'afterthought', steps: [{ say: 'Yes.' }, { think: 'Late.' }, { say: ' Sure.' }] },
    {
      when: 'both',
      steps: [
        { context: 9000 },
        { parallel: [{ mcp: 'a', args: { n: 1 } }, { mcp: 'b' }], overlap: true },
        { sayResult: 'all' },
      ],
    },
    {
      when: 'patch',
      steps: [{ mcp: 'mcp__git__log' }, { mcp: 'apply_patch', args: { input: '+a\n' } }, { sayResult: 'all' }],
    },
    { when: 'second tool', steps: [{ mcp: 'b' }, { sayResult: true }] },
    { when: 'silent', steps: [{ mark: 'silent' }, { gate: 'speak' }, { say: 'At last.' }] },
    { when: 'midway', steps: [{ say: 'Partly' }, { stop: 'refusal' }] },
    { when: 'breaks', steps: [{ say: 'Partly' }, { fail: 'Something odd happened.' }] },
    { when: 'endless', steps: [{ say: 'One\nTwo' }, { hang: true }] },
    { when: 'move on', steps: [{ say: 'Moved on.' }] },
    { when: 'refuse', steps: [{ stop: 'refusal' }] },
  ],
});
afterAll(rig.close);
const [anthropic, openai] = [rig.anthropic(), rig.openai()];
const ask = (content: string) => ({ model, max_tokens: 100, messages: [{ role: 'user' as const, content }] });

describe.each(['streamed', 'whole'])('the official SDKs, %s', (how) => {
  const isStreamed = how === 'streamed';

  test('Messages gives thinking, then text, and the size of the context', async () => {
    const body = { ...ask(`greet messages ${how}`), thinking: { type: 'adaptive' as const } };
    const message = await (isStreamed
      ? anthropic.messages.stream(body).finalMessage()
      : anthropic.messages.create(body));
    expect(message.content).toMatchObject([{ thinking: 'Hm.' }, { text: 'Hello' }]);
    expect(message.stop_reason).toBe('end_turn');
    const { input_tokens, cache_read_input_tokens, output_tokens } = message.usage;
    expect(input_tokens + (cache_read_input_tokens ?? 0) + output_tokens).toBeCloseTo(5000, -2);
  });

  test('Chat Completions', async () => {
    const { completions } = openai.chat;
    const body = ask(`greet chat ${how}`);
    const completion = await (isStreamed ? completions.stream(body).finalChatCompletion() : completions.create(body));
    expect(completion.choices).toMatchObject([{ message: { content: 'Hello' }, finish_reason: 'stop' }]);
    expect(completion.usage?.total_tokens).toBeCloseTo(5000, -2);
  });

  test('Responses', async () => {
    const body = { model, input: `greet responses ${how}`, reasoning: { summary: 'auto' as const } };
    const response = await (isStreamed ? openai.responses.stream(body).finalResponse() : openai.responses.create(body));
    expect(response.output).toMatchObject([{ summary: [{ text: 'Hm.' }] }, { content: [{ text: 'Hello' }] }]);
    expect(response.usage?.total_tokens).toBeCloseTo(5000, -2);
  });
});

describe('tools', () => {
  test('parallel calls come together with the true context size, and results are matched by id', async () => {
    const request = { ...ask('both messages'), tools: [tool('a'), tool('b')] };
    const first = await anthropic.messages.stream(request).finalMessage();
    const place = (name: string) => callsOf(first).findIndex((call) => call.name === name);
    expect(first.stop_reason).toBe('tool_use');
    expect(callsOf(first)[place('a')]?.input).toEqual({ n: 1 });
    expect(first.usage.input_tokens).toBeCloseTo(9000, -3);
    const results = user(resultFor(first, [image], place('b')), resultFor(first, 'from a', place('a')));
    const last = await rig.ask(undefined, [...request.messages, assistant(first), results], { tools: request.tools });
    expect(textOf(last)).toContain('from a');
    expect(rig.sim.received('tool').find(({ name }) => name.endsWith('_b'))?.images).toMatchObject([{ data: png }]);
    expect(rig.conversationOf('both messages')).toHaveLength(1);
  });

  test("OpenAI's tool runner goes round in one turn", async () => {
    const runnable = (name: string) => ({
      type: 'function' as const,
      function: { name, description: name, parameters: {}, function: () => `ran ${name}` },
    });
    const runner = openai.chat.completions.runTools({
      ...ask('both chat'),
      stream: true,
      tools: ['a', 'b'].map(runnable),
    });
    expect((await runner.finalContent())?.trim().split('\n').sort()).toEqual(['ran a', 'ran b']);
    expect(rig.conversationOf('both chat')).toHaveLength(1);
  });

  test('a namespaced call has its namespace apart, and a freeform call has plain text', async () => {
    const tools = [
      { type: 'namespace', name: 'mcp__git', description: '', tools: [{ type: 'function', name: 'log' }] },
      { type: 'custom', name: 'apply_patch' },
    ] as OpenAI.Responses.Tool[];
    const input: object[] = [{ role: 'user', content: 'patch it' }];
    const next = async (type: string, output: string) => {
      const response = await openai.responses.stream({ model, tools, input: input as [] }).finalResponse();
      const item = response.output.at(-1) as { call_id: string };
      input.push(item, { type, call_id: item.call_id, output });
      return item;
    };
    expect(await next('function_call_output', 'one')).toMatchObject({ namespace: 'mcp__git', name: 'log' });
    expect(await next('custom_tool_call_output', 'two')).toMatchObject({ type: 'custom_tool_call', input: '+a\n' });
    expect(await next('', '')).toMatchObject({ content: [{ text: expect.stringContaining('one\ntwo') }] });
  });

  test('a required tool is called, or the request fails', async () => {
    const demand = { tools: [tool('a'), tool('b')], tool_choice: { type: 'any' } };
    expect(callsOf(await rig.ask(undefined, [user('both required')], demand))).toHaveLength(2);
    expect(await rig.ask(undefined, [user('only words')], demand)).toMatchObject({
      error: { message: expect.stringContaining('did not call the required tool') },
    });
  });

  test('a tool can be required after a result, too', async () => {
    const demand = { tools: [tool('b')], tool_choice: { type: 'any' } };
    const opening = user('second tool, always');
    const first = await rig.ask(undefined, [opening], demand);
    const last = await rig.ask(undefined, [opening, assistant(first), user(resultFor(first, 'half way'))], demand);
    expect(JSON.stringify(rig.sim.received('tool').at(-1))).toMatch(/half way.*Answer by calling/);
    expect(last).toMatchObject({ error: { message: expect.stringContaining('did not call the required tool') } });
  });

  test('agy gets only the allowed tools, in both OpenAI formats', async () => {
    const [a, b] = ['a', 'b'].map((name) => ({ type: 'function', name, function: { name } }));
    const allowed_tools = { mode: 'auto', tools: [b] };
    const type = 'allowed_tools';
    await rig.post(paths.chat, { ...ask('allowed 1'), tools: [a, b], tool_choice: { type, allowed_tools } });
    await rig.post(paths.responses, {
      model,
      input: 'allowed 2',
      tools: [a, b],
      tool_choice: { type, ...allowed_tools },
    });
    expect(rig.heard('allowed ').map(({ mcpTools }) => mcpTools.filter((name) => name.length === 1))).toEqual([
      ['b'],
      ['b'],
    ]);
  });

  test('a tool that is required by name is the only one that agy gets, and its result reaches agy', async () => {
    const tools = [tool('a'), tool('b')];
    const first = await rig.ask('named', [user('second tool')], { tools, tool_choice: { type: 'tool', name: 'b' } });
    expect(rig.heard('second tool')[0]?.mcpTools).not.toContain('a');
    expect(callsOf(first).map(({ name }) => name)).toEqual(['b']);
    await rig.ask('named', [user('second tool'), assistant(first), user(resultFor(first, 'found by name'))], { tools });
    expect(rig.heard('found by name')).toHaveLength(1);
  });

  test.each([
    [[], { type: 'any' }],
    [[tool('a')], { type: 'tool', name: 'b' }],
  ])('a required tool that the request lacks is refused: %j, %j', async (tools, tool_choice) => {
    expect(await rig.ask(undefined, [user('lacking')], { tools, tool_choice })).toMatchObject({
      error: { type: 'invalid_request_error', message: expect.stringContaining('tool_choice requires') },
    });
  });

  test('a request that only has a server tool is refused, and agy hears nothing', async () => {
    const tools = [{ type: 'web_search_20250305' as const, name: 'web_search' as const }];
    await expect(anthropic.messages.create({ ...ask('search it'), tools })).rejects.toThrow(/400.*web_search_20250305/);
    expect(rig.heard('search it')).toEqual([]);
  });

  test("a server tool beside the client's own is left out, with a notice", async () => {
    const tools = [{ type: 'web_search' }, { type: 'function', name: 'a' }] as OpenAI.Responses.Tool[];
    const response = await openai.responses.create({ model, tools, input: 'beside', reasoning: { summary: 'auto' } });
    expect(JSON.stringify(response.output[0])).toContain('does not have the server tool web_search');
    expect(rig.heard('beside')[0]?.mcpTools.join()).not.toContain('web_search');
  });
});

describe('what reaches agy', () => {
  test('search results and documents, with their titles', async () => {
    const content = (text: string) => [{ type: 'text', text }];
    const blocks = [
      { type: 'search_result', title: 'Tides', source: 'wiki/tides', content: content('Twice a day') },
      {
        type: 'document',
        title: 'Moon',
        context: 'A draft',
        source: { type: 'content', content: content('It pulls') },
      },
      { type: 'document', title: 'Sun', source: { type: 'text', media_type: 'text/plain', data: 'So does it' } },
    ];
    await rig.ask(undefined, [user(...blocks, 'Why?')]);
    expect(rig.heard('Tides')[0]?.text).toBe(
      'Tides\nwiki/tides\nTwice a day\nMoon\nA draft\nIt pulls\nSun\nSo does it\nWhy?',
    );
  });

  test('no image that is only a link, and the client is told why', async () => {
    const content = [{ type: 'image_url', image_url: { url: 'https://example.com/cat.png' } }];
    const response = await rig.post(paths.chat, { model, messages: [{ role: 'user', content }] });
    expect(await response.text()).toContain('no link is fetched');
  });

  test.each(['/compact', '/plan a trip'])('"%s" as a message, and not as its own command', async (text) => {
    expect(textOf(await rig.ask(undefined, [user(text)]))).toBe(`echo: ${text}`);
    expect(rig.heard(text)).toMatchObject([{ text: `Message:\n${text}` }]);
  });

  test('the lean agent, with the system prompt word for word, the image, the effort and the schema', async () => {
    const format = { type: 'json_schema', schema: { required: ['headline'] } };
    const system = ['x-anthropic-billing-header: cc_version=1;', 'You are Claude Code.'].map((text) => ({
      type: 'text',
      text,
    }));
    await rig.ask('reach', [user('look here', image)], { system, output_config: { effort: 'low', format } });
    expect(rig.heard('look here')).toMatchObject([
      {
        ...{ agent: 'host-tools', systemAppend: 'You are Claude Code.', model: `${model}-low` },
        ...{ images: [{ data: png }], text: expect.stringContaining('{"required":["headline"]}') },
      },
    ]);
  });

  const pdf = (content: string) => {
    const objects = [
      '<</Type/Catalog/Pages 2 0 R>>',
      '<</Type/Pages/Kids[3 0 R]/Count 1>>',
      '<</Type/Page/Parent 2 0 R/MediaBox[0 0 300 300]/Contents 4 0 R/Resources<</Font<</F1 5 0 R>>>>>>',
      `<</Length ${content.length}>>stream\n${content}\nendstream`,
      '<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>',
    ].map((object, place) => `${place + 1} 0 obj\n${object}\nendobj\n`);
    return `%PDF-1.4\n${objects.join('')}trailer<</Root 1 0 R>>\n%%EOF`;
  };

  test.each([
    ['words', pdf('BT /F1 12 Tf 20 200 Td (Total: 42) Tj ET'), '[Page 1]\nTotal: 42', 'only the text'],
    ['no words', pdf('0 0 10 10 re f'), 'could not be passed on', 'has no text'],
    ['damage', 'not a PDF', 'could not be passed on', 'cannot be read'],
  ])('a PDF with %s, and the user is told what agy got', async (name, file, heard, told) => {
    const source = { type: 'base64', media_type: 'application/pdf', data: btoa(file) };
    const messages = [user(`pdf with ${name}`, { type: 'document', title: 'bill.pdf', source })];
    const answer = await rig.ask(undefined, messages, { thinking: { type: 'adaptive' } });
    expect(rig.heard(`pdf with ${name}`)[0]?.text).toContain(heard);
    expect(answer.content[0]).toMatchObject({ thinking: expect.stringContaining(told) });
  });

  test.each([
    ['minimal', 'low'],
    ['medium', 'medium'],
    ['max', 'high'],
  ])('the effort %s runs as %s', async (asked, runs) => {
    await rig.post(paths.chat, { ...ask(`effort ${asked}`), reasoning_effort: asked });
    expect(rig.heard(`effort ${asked}`)[0]?.model).toBe(`${model}-${runs}`);
  });
});

describe('stop sequences', () => {
  test.each([
    ['one that spans two chunks', ['o', 'll'], 'He', 'll'],
    ['one whose start ends the answer', ['o!', ''], 'Hello', null],
  ])('%s', async (name, stop_sequences, text, stop_sequence) => {
    const message = await anthropic.messages.stream({ ...ask(`greet ${name}`), stop_sequences }).finalMessage();
    expect(message).toMatchObject({ content: [{ text }], stop_sequence });
  });

  test('end a turn that would go on, and the chat takes its next message', async () => {
    const messages = [user('endless')];
    const first = await rig.ask('endless', messages, { stop_sequences: ['\n'] });
    expect(first).toMatchObject({ content: [{ text: 'One' }], stop_reason: 'stop_sequence' });
    expect(textOf(await rig.ask('endless', [...messages, assistant(first), user('move on')]))).toBe('Moved on.');
  });

  test('can be one string in Chat Completions', async () => {
    const { choices } = await openai.chat.completions.create({ ...ask('greet and stop'), stop: 'lo' });
    expect(choices).toMatchObject([{ message: { content: 'Hel' }, finish_reason: 'stop' }]);
  });
});

test('no thinking comes after the text, or in it', async () => {
  const message = await rig.ask(undefined, [user('afterthought')], { thinking: { type: 'adaptive' } });
  expect(message.content).toEqual([{ type: 'text', text: 'Yes. Sure.' }]);
});

test('real events keep a silent stream alive', async () => {
  vi.useFakeTimers({ toFake: ['setInterval', 'clearInterval'] });
  onTestFinished(() => void vi.useRealTimers());
  const signs = { messages: 'event: ping', chat: '"delta":{}', responses: 'event: response.in_progress' };
  const streams = Object.entries(signs).map(async ([format, sign]) => {
    const body = { ...ask(`silent ${format}`), input: `silent ${format}`, stream: true };
    return readUntil(await rig.post(paths[format as keyof typeof paths], body), sign);
  });
  await rig.sim.until(() => rig.heard('silent').length === 3);
  vi.advanceTimersByTime(15_000);
  for (const stream of await Promise.all(streams)) expect(stream).not.toMatch(/^:/m);
  rig.sim.open('speak');
});

describe("a failure has each format's shape", () => {
  test.each([
    ['messages', { type: 'error', error: { type: 'invalid_request_error' } }, 'event: error'],
    ['chat', { error: { type: 'invalid_request_error', code: 'refused' } }, 'data: {"error"'],
    ['responses', { error: { type: 'invalid_request_error', code: 'refused' } }, 'event: response.failed'],
  ] as const)('%s: a status before any text, and an event after it', async (format, shape, event) => {
    const post = (text: string) => rig.post(paths[format], { ...ask(text), input: text, stream: true });
    const early = await post(`refuse ${format}`);
    expect(early.status).toBe(400);
    expect(await early.json()).toMatchObject(shape);
    expect(await (await post(`midway ${format}`)).text()).toMatch(
      new RegExp(`Partly[^]*${event.replace('{', '\\{')}.*\\n?.*refused`),
    );
  });
});

describe('a failed Responses stream', () => {
  const failed = async (input: string, headers = {}) =>
    (await rig.post(paths.responses, { model, input, stream: true }, headers)).text();

  test.each([
    ['midway coded', 'invalid_prompt'],
    ['breaks coded', 'server_error'],
  ])('for "%s" has the code %s', async (input, code) => {
    expect(await failed(input)).toContain(`"code":"${code}"`);
  });

  test.each(['breaks codex', 'refuse codex'])(
    'for "%s" has the one form that Codex shows and stops at',
    async (input) => {
      const events = await failed(input, { 'x-codex-turn-metadata': '{}' });
      expect(events).toMatch(/event: response.failed\n.*"code":"invalid_prompt"/);
    },
  );
});

test('both SDKs list the models and count tokens, with no prompt', async () => {
  const before = rig.sim.prompts().length;
  expect((await anthropic.models.list()).data.map(({ id }) => id)).toContain(model);
  expect(await openai.models.retrieve(model)).toMatchObject({ id: model, object: 'model' });
  expect(await anthropic.messages.countTokens(ask('x'.repeat(400)))).toEqual({ input_tokens: 100 });
  expect(await openai.responses.inputTokens.count({ model, input: 'x'.repeat(400) })).toMatchObject({
    input_tokens: 100,
  });
  expect(rig.sim.prompts()).toHaveLength(before);
});
