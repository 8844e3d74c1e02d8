import { afterAll, describe, expect, onTestFinished, test, vi } from 'vitest';
import type { Scenario } from '../../agy-sim/src/index.ts';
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

const scenario: Scenario = {
  rules: [
    { when: 'work', steps: [{ mcp: 'Bash', args: { command: 'cd /p && ls' } }, { sayResult: true }] },
    { when: 'narrate', steps: [{ say: 'Looking.' }, { mcp: 'Bash' }, { say: 'Found.' }] },
    { when: 'stall later', steps: [{ say: 'Looking.' }, { mcp: 'Bash' }, { say: 'Begun' }, { hang: true }] },
    { when: 'misremember', steps: [{ mcp: 'Shell' }, { say: 'No such tool.' }] },
    { when: 'slowly', steps: [{ say: 'Begun' }, { gate: 'go' }, { say: ', done.' }] },
    { when: 'forever', steps: [{ say: 'Begun' }, { hang: true }] },
    { when: 'Go on from where', steps: [{ say: ', went on.' }] },
    { when: '"gist"', steps: [{ say: '{"gist":1}' }] },
    { when: 'refused', steps: [{ stop: 'refusal' }] },
    { when: 'breaks', steps: [{ fail: 'Something odd happened.' }] },
    { when: 'stumbles', steps: [{ think: 'Hm.' }, { fail: 'Something odd happened.' }] },
    { when: 'flood', steps: [{ say: 'x'.repeat(10_000), repeat: 1500 }, { mark: 'flooded' }] },
  ],
};
const rig = await startRig(scenario);
afterAll(rig.close);
const { ask, heard, conversationOf } = rig;
const tools = { tools: [tool('Bash')] };
const texts = (word: string) => conversationOf(word).map(({ text }) => text);
const reminder = (text: string) => `<system-reminder>${text}</system-reminder>`;
const cancelOf = (word: string) =>
  rig.sim.until(
    (record) =>
      record.type === 'request' &&
      record.method === 'session/cancel' &&
      record.params.sessionId === heard(word)[0]?.conversationId,
  );

describe('a chat is one conversation, and agy is sent only what is new', () => {
  test.each(['named', undefined])('over three turns, with the session %s', async (session) => {
    const messages: object[] = [];
    for (const turn of [1, 2, 3]) {
      messages.push(user(`${session} ${turn}`));
      messages.push(assistant(await ask(session, messages)));
    }
    expect(texts(`${session} 1`)).toEqual([1, 2, 3].map((turn) => `${session} ${turn}`));
  });

  test('with text on both sides of a call, where no response starts with a blank line', async () => {
    const given = { ...tools, stop_sequences: ['\n\n'] };
    const first = await ask(undefined, [user('narrate')], given);
    const messages = [user('narrate'), assistant(first), user(resultFor(first, 'ok'))];
    const second = await ask(undefined, messages, given);
    await ask(undefined, [...messages, assistant(second), user('thanks')], given);
    expect(textOf(second)).toBe('Found.');
    expect(texts('narrate')).toEqual(['narrate', 'thanks']);
  });

  test('through reminders that change, and system messages in mid-chat', async () => {
    const first = await ask('notes', [user(reminder('A'), 'notes 1'), { role: 'system', content: 'Env' }]);
    const later = [assistant(first), user('notes 2'), { role: 'system', content: [{ type: 'text', text: 'Plan' }] }];
    await ask('notes', [user(reminder('B'), 'notes 1\n'), { role: 'system', content: 'Env' }, ...later]);
    expect(texts('notes 1')).toMatchObject(
      [/A.*notes 1\s+Env/s, /^notes 2\s+Plan$/].map((t) => expect.stringMatching(t)),
    );
  });

  test('through a rewritten tool input, with a note after the result', async () => {
    const first = await ask('rewrite', [user('work rewrite')], tools);
    const rewritten = assistant({ content: [{ ...callsOf(first)[0], input: { command: 'ls' } }] });
    const messages = [
      user('work rewrite'),
      rewritten,
      user(resultFor(first, 'files')),
      { role: 'system', content: 'Hook' },
    ];
    const second = await ask('rewrite', messages, tools);
    await ask('rewrite', [...messages, assistant(second), user('rewrite 2')], tools);
    expect(textOf(second)).toMatch(/files\s+Hook/);
    expect(texts('work rewrite')).toEqual(['work rewrite', 'rewrite 2']);
  });

  test('beside titles and subagents under the same id', async () => {
    const first = await ask('shared', [user('work shared')], tools);
    await Promise.all([1, 2, 3, 4].map((side) => ask('shared', [user(`side ${side}`)])));
    await ask('shared', [user('work shared'), user('suggest')], tools, { 'x-claude-code-request-class': 'auxiliary' });
    const last = await ask('shared', [user('work shared'), assistant(first), user(resultFor(first, 'kept'))], tools);
    expect(textOf(last)).toContain('kept');
    expect(texts('work shared')).toEqual(['work shared']);
  });

  test.each([tools, {}])('beside a title that is asked for with the same first message, and %j', async (given) => {
    const session = `titled ${Object.keys(given).length}`;
    const first = await ask(session, [user(session)], given);
    await ask(session, [user(session), { role: 'system', content: 'Name it.' }], { system: 'Write a title.' });
    await ask(session, [user(session), assistant(first), user('and then')], given);
    expect(texts(session)).toEqual([session, 'and then']);
  });

  test('when it gains tools, and not in the conversation of its title', async () => {
    const first = await ask('gains', [user('gains 1')]);
    await ask('gains', [user('gains 1'), { role: 'system', content: 'Name it.' }], { system: 'Write a title.' });
    const messages = [user('gains 1'), assistant(first), user('work gains')];
    const second = await ask('gains', messages, tools);
    await ask('gains', [...messages, assistant(second), user(resultFor(second, 'ok'))]);
    expect(texts('gains 1')).toEqual(['gains 1', 'work gains']);
  });

  test('when its tools come and go, for a client that marks its side calls', async () => {
    const messages: object[] = [];
    for (const [turn, given] of [{}, tools, {}, {}].entries()) {
      messages.push(user(`toggled ${turn}`));
      const marked = { 'x-claude-code-request-class': turn < 3 ? 'main' : 'compaction' };
      messages.push(assistant(await ask('toggled', messages, given, marked)));
    }
    expect(texts('toggled 0')).toEqual([0, 1, 2, 3].map((turn) => `toggled ${turn}`));
  });

  test.each(['failed', undefined])('after turns that have failed, with the session %s', async (session) => {
    const opening = user(`before failure ${session}`);
    const messages: object[] = [opening, assistant(await ask(session, [opening]))];
    const later = ['it breaks', 'it breaks again', 'afterwards'].map((text) => `${text} ${session}`);
    for (const text of later) {
      messages.push(user(text));
      await ask(session, messages);
    }
    expect(texts(`before failure ${session}`).slice(1)).toEqual(later);
  });

  test.each(['switched', undefined])('with another model for a result, with the session %s', async (session) => {
    const text = `work switched ${session}`;
    const first = await ask(session, [user(text)], tools);
    const messages = [user(text), assistant(first), user(resultFor(first, `for the other ${session}`))];
    await ask(session, messages, { ...tools, model: 'gemini-4-argon' });
    expect(heard(`for the other ${session}`)).toMatchObject([{ model: expect.stringContaining('gemini-4-argon') }]);
  });

  test('with a schema that first comes with a result', async () => {
    const first = await ask('late schema', [user('work late schema')], tools);
    const messages = [user('work late schema'), assistant(first), user(resultFor(first, 'not JSON'))];
    const format = { type: 'json_schema', schema: { type: 'object', required: ['gist'] } };
    expect(textOf(await ask('late schema', messages, { ...tools, output_config: { format } }))).toBe('{"gist":1}');
  });

  test('with a message that was queued while a tool ran', async () => {
    const first = await ask('queue', [user('work queue')], tools);
    await ask('queue', [user('work queue'), assistant(first), user(resultFor(first, 'ok'), 'also this')], tools);
    expect(texts('work queue')).toEqual(['work queue', 'also this']);
  });

  test('with a result whose call the client has left out, and whose turn is gone', async () => {
    const first = await ask('bare', [user('work bare')], tools);
    await ask('bare', [user('work bare'), user(resultFor(first, 'on its own'))], {
      tools: [tool('Bash'), tool('New')],
    });
    expect(heard('on its own')).toHaveLength(1);
    expect(heard('work bare')).toHaveLength(1);
  });

  test('after the user has stopped a tool', async () => {
    const first = await ask('abort', [user('work abort')], tools);
    const stopped = user(resultFor(first, 'Refused'), '[Request interrupted by user for tool use]');
    const invented = assistant({ content: 'No response requested.' });
    const last = await ask('abort', [user('work abort'), assistant(first), stopped, invented, user('instead')], tools);
    expect(textOf(last)).toBe('echo: instead');
    expect(texts('work abort')).toEqual(['work abort', expect.stringMatching(/Bash gave: Refused.*instead$/s)]);
  });

  test('with a tool that is added in mid-turn', async () => {
    const deferred = (name: string) => ({ ...tool(name), defer_loading: true });
    const first = await ask('added', [user('work added')], {
      tools: [tool('Bash'), deferred('DeferredToolPlaceholder')],
    });
    const found = resultFor(first, [{ type: 'tool_reference', tool_name: 'WebFetch' }, image]);
    await ask('added', [user('work added'), assistant(first), user(found)], {
      tools: [tool('Bash'), deferred('WebFetch')],
    });
    const [before, after] = conversationOf('work added');
    expect(before?.mcpTools.join()).not.toContain('Placeholder');
    expect(after?.mcpTools.join()).toContain('WebFetch');
    expect(after).toMatchObject({
      text: expect.stringContaining('WebFetch is now available'),
      images: [{ data: png }],
    });
    expect(heard('work added')).toHaveLength(1);
  });

  test('across a restart of the gateway: results arrive, and a retry is not a second prompt', async () => {
    const own = await startRig(scenario);
    onTestFinished(own.close);
    const first = await own.ask('parked', [user('work parked')], tools);
    await own.ask('retried', [user('retried')]);
    await own.restart();
    await own.ask('parked', [user('work parked'), assistant(first), user(resultFor(first, 'late result'))], tools);
    await own.ask('retried', [user('retried')]);
    expect(own.conversationOf('work parked')[1]?.text).toContain('Bash gave: late result');
    expect(own.heard('work parked')).toHaveLength(1);
    expect(own.heard('retried')).toHaveLength(1);
  });
});

test("a compaction while a turn is parked is written by the chat's conversation, and a small one goes on", async () => {
  const first = await ask('compact', [user('work compact')], tools);
  const summary = await ask('compact', [user('work compact', 'CRITICAL: Respond with TEXT ONLY.')], tools);
  const opening = user(reminder('Project rules'), 'This session is being continued from a previous one. Gist.');
  await ask('compact', [opening, assistant(first), user(resultFor(first, 'outlived'))], tools);
  expect(textOf(summary)).toContain('CRITICAL');
  expect(texts('work compact')).toEqual(['work compact', 'CRITICAL: Respond with TEXT ONLY.']);
  expect(heard('Gist.')).toMatchObject([
    {
      remembered: 0,
      text: expect.stringContaining('outlived'),
      systemAppend: expect.stringContaining('Project rules'),
    },
  ]);
  expect(rig.log.at(-1)).toContain('re-seeded: the client has compacted the chat');
});

test.each([
  ['edit', 'message 2 was changed or taken back'],
  [undefined, 'the request names no session'],
])('the log gives the reason for a re-seed with the session %s, and no content', async (session, reason) => {
  const opening = [user(`secret ${session}`), assistant({ content: 'Other words' })];
  await ask(session, [...opening, user('secret A')]);
  await ask(session, [...opening, user('secret B')]);
  expect(rig.log.at(-1)).toContain(`re-seeded: ${reason}`);
  expect(rig.log.join()).not.toContain('secret');
});

test('an answer that was edited reaches agy, in a session with no tools', async () => {
  const first = await ask('edited', [user('edited 1')]);
  await ask('edited', [user('edited 1'), assistant(first), user('edited 2')]);
  await ask('edited', [user('edited 1'), assistant({ content: 'Better words' }), user('edited 2')]);
  expect(heard('Better words')).toHaveLength(1);
  expect(rig.log.at(-1)).toContain('re-seeded: an answer was changed');
});

describe('a request that is sent again', () => {
  const stream = (text: string, session?: string, signal?: AbortSignal) =>
    rig.post(
      paths.messages,
      { model, stream: true, messages: [user(text)] },
      session ? { 'x-session-id': session } : {},
      signal,
    );

  test('joins its running turn, which outlives the first connection', async () => {
    const stop = new AbortController();
    await readUntil(await stream('slowly', 'join', stop.signal), 'Begun');
    const second = await stream('slowly', 'join');
    stop.abort();
    await vi.waitUntil(() => rig.log.at(-1)?.includes('closed by the client'), 20_000);
    rig.sim.open('go');
    expect(await second.text()).toMatch(/Begun.*, done\..*message_stop/s);
    expect(heard('slowly')).toHaveLength(1);
  });

  test('gets the same calls, and the same answer to their results', async () => {
    const first = await ask('same', [user('work same')], tools);
    expect(await ask('same', [user('work same')], tools)).toEqual(first);
    const messages = [user('work same'), assistant(first), user(resultFor(first, 'once'))];
    expect(await ask('same', messages, tools)).toEqual(await ask('same', messages, tools));
    expect(texts('work same')).toEqual(['work same']);
  });

  test.each([
    ['none', { tools: [] }],
    ['another', { tools: [tool('Other')] }],
    ['another schema', { tools: [{ ...tool('Bash'), input_schema: { type: 'object', required: ['command'] } }] }],
    ['none to choose', { ...tools, tool_choice: { type: 'none' } }],
    ['a required one', { ...tools, tool_choice: { type: 'any' } }],
  ])('is a new one if its tools differ: %s', async (name, other) => {
    const text = `differs: ${name}.`;
    await ask(text, [user(text)], tools);
    await ask(text, [user(text)], other);
    expect(heard(text)).toMatchObject([{ remembered: 0 }, { remembered: 0 }]);
  });

  test("is a new one if its tools differ, and neither gets the other's calls", async () => {
    const opening = user('work twins');
    const offers = [tools, { tools: [tool('Bash'), tool('Other')] }];
    const firsts = await Promise.all(offers.map((offer) => ask('twins', [opening], offer)));
    for (const [place, first] of [...firsts.entries()].reverse()) {
      const messages = [opening, assistant(first), user(resultFor(first, `twin ${place}`))];
      expect(callsOf(await ask('twins', messages, offers[place]))).toEqual([]);
    }
    expect(heard('twin 0')).toHaveLength(1);
  });

  test('gets the same 400 with other tools, as Claude Code tries after one', async () => {
    const failure = await ask('shed', [user('refused')], tools);
    expect(failure).toMatchObject({ error: { type: 'invalid_request_error' } });
    expect(await ask('shed', [user('refused')], { tools: [tool('Other')] })).toEqual(failure);
    expect(heard('refused')).toHaveLength(1);
  });

  test('gets the same failure', async () => {
    const [first, second] = [await stream('breaks alone'), await stream('breaks alone')];
    expect(first.status).toBe(502);
    expect(await second.text()).toBe(await first.text());
    expect(heard('breaks alone')).toHaveLength(1);
  });

  test.each([
    ['later', 'Go on from where'],
    [undefined, 'stumbles'],
  ])('is tried again half a minute after a failure, with the session %s', async (session, secondPrompt) => {
    const own = await startRig(scenario);
    onTestFinished(own.close);
    const text = `stumbles ${session}`;
    const failure = await own.ask(session, [user(text)]);
    const before = own.sim.prompts().length;
    vi.useFakeTimers({ toFake: ['Date'], now: Date.now() + 31_000, shouldAdvanceTime: true });
    onTestFinished(() => void vi.useRealTimers());
    expect(await own.ask(session, [user(text)], {}, { 'x-stainless-retry-count': '1' })).toEqual(failure);
    await own.ask(session, [user(text)]);
    expect(own.sim.prompts().slice(before)).toMatchObject([{ text: expect.stringContaining(secondPrompt) }]);
    expect(own.conversationOf(text).filter((prompt) => prompt.text === text)).toHaveLength(1);
  });

  test.each(['cut', undefined])(
    'goes on from where a closed connection stopped it, with the session %s',
    async (session) => {
      const [stop, text] = [new AbortController(), `forever ${session}`];
      await readUntil(await stream(text, session, stop.signal), 'Begun');
      stop.abort();
      await cancelOf(text);
      const whole = await ask(session, [user(text)]);
      expect(whole).toMatchObject({ content: [{ text: 'Begun, went on.' }] });
      await ask(session, [user(text), assistant(whole), user('and next')]);
      expect(heard(text)).toHaveLength(1);
    },
  );

  test('goes on in its conversation when the text after a call was stopped, with no session', async () => {
    const stop = new AbortController();
    const first = await ask(undefined, [user('stall later')], tools);
    const messages = [user('stall later'), assistant(first), user(resultFor(first, 'ok'))];
    await readUntil(
      await rig.post(paths.messages, { model, stream: true, messages, ...tools }, {}, stop.signal),
      'Begun',
    );
    stop.abort();
    await cancelOf('stall later');
    const whole = await ask(undefined, messages, tools);
    await ask(undefined, [...messages, assistant(whole), user('and next')], tools);
    expect(textOf(whole)).toBe('Begun, went on.');
    expect(heard('stall later')).toHaveLength(1);
  });

  test('is still known after a try that never reached agy', async () => {
    const own = await startRig(scenario, { limits: { interactive: { maxPerWindow: 1, windowMs: 600_000 } } });
    onTestFinished(own.close);
    const again = () => own.ask('limited', [user('stumbles once')]);
    await again();
    vi.useFakeTimers({ toFake: ['Date'], now: Date.now() + 31_000, shouldAdvanceTime: true });
    onTestFinished(() => void vi.useRealTimers());
    expect(await again()).toMatchObject({ error: { type: 'rate_limit_error' } });
    vi.setSystemTime(Date.now() + 600_000);
    expect(textOf(await again())).toBe(', went on.');
    expect(own.heard('stumbles once')).toHaveLength(1);
  });

  test("is a new one if the client's id for the turn is another", async () => {
    for (const id of ['1', '2']) await ask('rewind', [user('rewound')], {}, { 'x-claude-code-prompt-id': id });
    expect(heard('rewound')).toHaveLength(2);
  });
});

describe('the same request with no session', () => {
  test('gets a new answer, in a new conversation, once it has had a whole one', async () => {
    const create = () => rig.openai().responses.create({ model, input: 'twice' });
    await create();
    expect((await create()).output_text).toBe('echo: twice');
    expect(heard('twice')).toMatchObject([{ remembered: 0 }, { remembered: 0 }]);
  });

  test('gets the same answer if an SDK marks it as a retry', async () => {
    const first = await ask(undefined, [user('marked')]);
    expect(await ask(undefined, [user('marked')], {}, { 'x-stainless-retry-count': '1' })).toEqual(first);
    expect(heard('marked')).toHaveLength(1);
  });

  test('gets the same answer if the first connection broke before it had it all', async () => {
    const own = await startRig(scenario);
    onTestFinished(own.close);
    const [stop, body] = [new AbortController(), { model, messages: [user('flood')] }];
    await own.post(paths.messages, body, {}, stop.signal);
    stop.abort();
    expect(textOf(await own.ask(undefined, body.messages))).toHaveLength(15_000_000);
    expect(own.heard('flood')).toHaveLength(1);
  });

  test('is another request if only a later system message differs', async () => {
    const askIn = (content: string) => ask(undefined, [user('translate'), { role: 'system', content }]);
    expect((await Promise.all(['French', 'Welsh'].map(askIn))).map(textOf)).toEqual(['echo: French', 'echo: Welsh']);
  });

  test('makes new calls, whose results reach their own turn once', async () => {
    const opening = user('work again');
    const answerTo = (first: Awaited<ReturnType<typeof ask>>) =>
      ask(undefined, [opening, assistant(first), user(resultFor(first, 'alike'))], tools);
    const [first, second] = [await ask(undefined, [opening], tools), await ask(undefined, [opening], tools)];
    const [one, other] = [await answerTo(first), await answerTo(second)];
    expect(other.id).not.toBe(one.id);
    expect(textOf(one)).toContain('alike');
    expect(textOf(other)).toContain('alike');
    expect(await answerTo(second)).toEqual(other);
    expect(heard('work again')).toHaveLength(2);
  });
});

test('a turn that the client never comes back to expires', async () => {
  const own = await startRig(scenario, { idleTimeoutMs: 3000 });
  onTestFinished(own.close);
  expect(callsOf(await own.ask('left', [user('work left')], tools))).toHaveLength(1);
  await own.sim.until((record) => record.type === 'request' && record.method === 'session/cancel');
});

test('a reader that stalls holds back neither its own turn nor another chat', async () => {
  const stalled = await rig.post(paths.chat, { model, stream: true, messages: [{ role: 'user', content: 'flood' }] });
  await rig.sim.marked('flooded');
  expect(textOf(await ask('other', [user('meanwhile')]))).toBe('echo: meanwhile');
  const chunks = (await stalled.text()).split('\n\n').filter((event) => event.startsWith('data: {'));
  const text = chunks.map((chunk) => JSON.parse(chunk.slice(6)).choices[0].delta.content ?? '').join('');
  expect(text).toHaveLength(15_000_000);
});

test.each(['long', undefined])(
  'a message that agy would cut arrives whole, in parts, with the session %s',
  async (session) => {
    const [opening, middle] = [`long ${session}`, 'é😀'.repeat(70_000)];
    const messages = [user(`${opening}${middle}\nthe end`)];
    const answer = await ask(session, messages);
    expect(textOf(answer)).toBe('echo: the end');
    expect(
      texts(opening)
        .join('')
        .replace(/[^é😀]/gu, ''),
    ).toBe(middle);
    expect(Math.max(...texts(opening).map((text) => Buffer.byteLength(text)))).toBeLessThan(180_000);
  },
);

test('a long history that agy has not heard arrives whole, and only the new message is answered', async () => {
  const earlier = Array.from({ length: 20 }, (_, turn) => [
    user(`resumed ${turn}`),
    assistant({ content: '§'.repeat(10_000) }),
  ]);
  const answer = await ask('resumed', [...earlier.flat(), user('what now')]);
  expect(textOf(answer)).toBe('echo: what now');
  expect(texts('resumed 0').join('').replace(/[^§]/g, '')).toHaveLength(200_000);
  expect(Math.max(...texts('resumed 0').map((text) => Buffer.byteLength(text)))).toBeLessThan(180_000);
});

test('large results whose turn is gone arrive whole', async () => {
  const first = await ask('large', [user('work large')], tools);
  const messages = [user('work large'), assistant(first), user(resultFor(first, '§'.repeat(150_000)))];
  await ask('large', messages, { tools: [tool('Bash'), tool('Added')] });
  expect(texts('work large').join('').replace(/[^§]/g, '')).toHaveLength(150_000);
});

test.each([[[5_000_000]], [[4_194_295, 10]]])(
  'a message that no model could hold is refused, and does not block the next: %j',
  async (sizes) => {
    const [session, huge] = [`huge ${sizes}`, user(...sizes.map((size) => 'h'.repeat(size)))];
    expect(await ask(session, [huge])).toMatchObject({ error: { type: 'request_too_large' } });
    expect(textOf(await ask(session, [huge, user(`after ${session}`)]))).toBe(`echo: after ${session}`);
    expect(heard(`after ${session}`)[0]?.text).toContain('too large to pass on');
  },
);

test('a later turn makes agy start no process', async () => {
  const first = await ask('cheap', [user('cheap 1')]);
  const before = rig.sim.received('hook').length;
  await ask('cheap', [user('cheap 1'), assistant(first), user('cheap 2')]);
  expect(rig.sim.received('hook')).toHaveLength(before);
});

test('64 chats at once run on one agy', async () => {
  const names = Array.from({ length: 64 }, (_, place) => `many ${place}`);
  const answers = await Promise.all(names.map((name) => ask(name, [user(name)])));
  expect(answers.map(textOf)).toEqual(names.map((name) => `echo: ${name}`));
  expect(rig.sim.starts('acp')).toHaveLength(1);
});

test('a new chat like the last one finds its conversation open', async () => {
  const own = await startRig();
  onTestFinished(own.close);
  const setup = { system: 'Rules', ...tools };
  await own.ask('first', [user('first')], setup);
  await own.sim.until(() => own.sim.received('mcp').length === 2);
  await own.ask('second', [user('second')], setup);
  const id = own.heard('second')[0]?.conversationId;
  expect(own.sim.received('mcp')[1]?.conversationId).toBe(id);
  expect(own.sim.received('mcp').filter(({ conversationId }) => conversationId === id)).toHaveLength(1);
  expect(own.sim.starts('acp')).toHaveLength(1);
});

test('a model that calls a tool that it was not offered goes on', async () => {
  expect(await ask('made-up', [user('misremember')], tools)).toMatchObject({ content: [{ text: 'No such tool.' }] });
});
