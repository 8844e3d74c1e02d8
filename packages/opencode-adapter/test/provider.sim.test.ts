import { execFileSync } from 'node:child_process';
import { readdirSync, readFileSync, statSync, utimesSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { generateText, streamText } from 'ai';
import { describe, expect, test, vi } from 'vitest';
import { always, assistant, once, rig, user } from './rig.ts';

describe('under the AI SDK', () => {
  test('streamText and generateText continue one conversation, found by its hashes alone', async () => {
    const { provider, sim } = rig();
    const model = provider('gemini-3.8-flash-low');
    const first = streamText({ model, system: 'Be brief.', prompt: 'one', temperature: 0 });
    expect(await first.text).toBe('echo: one');
    expect(await first.warnings).toEqual([{ type: 'unsupported', feature: 'temperature' }]);
    const messages = [{ role: 'user', content: 'one' } as const, ...(await first.response).messages];
    const second = await generateText({
      model,
      system: 'Be brief.',
      messages: [...messages, { role: 'user', content: 'two' }],
    });
    expect(second.text).toBe('echo: two');
    const setup = {
      model: 'gemini-3.8-flash-low',
      systemAppend: 'Be brief.',
      conversationId: second.providerMetadata?.agy?.conversationId,
    };
    expect(sim.prompts()).toMatchObject([
      { text: 'one', ...setup },
      { text: 'two', ...setup },
    ]);
    expect(sim.received('request')[0]?.params).toMatchObject({ clientInfo: { name: 'opencode-agy-provider' } });
  });

  test('two callers who open with the same words each keep their own conversation', async () => {
    const { send, sim } = rig({
      rules: ['heads', 'tails'].map((say) => ({ when: 'toss', times: 1, steps: [{ say }] })),
    });
    await send('toss');
    await send('toss');
    await send([user('toss'), assistant('heads'), user('sure?')]);
    const [heads, tails, again] = sim.prompts();
    expect(again).toMatchObject({ text: 'sure?', conversationId: heads?.conversationId });
    expect(tails?.conversationId).not.toBe(heads?.conversationId);
  });

  test('a failure is thrown once, typed, and not retried', async () => {
    const { provider, texts } = rig(always({ fail: 'UNAVAILABLE (code 503): No capacity available' }));
    await expect(generateText({ model: provider('default'), prompt: 'go' })).rejects.toMatchObject({
      cause: { kind: 'capacity' },
    });
    expect(texts()).toEqual(['go']);
  });
});

describe('the stream', () => {
  test('in OpenCode has CRLF as LF even across chunks, and no whitespace at the very end', async () => {
    const { send } = rig({
      timing: { chunk: 5 },
      ...always({ think: 'hm' }, { say: ['a\r', '\nb  ', ' c\r\n', ' \n'] }),
    });
    expect(await send('go', { headers: { 'user-agent': 'opencode/1.19.5' } })).toMatchObject({
      text: 'a\nb   c',
      reasoning: expect.stringMatching(/hm$/),
    });
  });

  test('has one harmless line for each step, whatever the payload', async () => {
    const hostile = `\u001b[2J\u001b]0;x\u0007one\ntwo\u202e ${'x'.repeat(100_000)}`;
    const { send, directory } = rig(always({ read: 'a.txt' }, { read: 'gone' }, { search: hostile }, { say: 'ok' }), {
      permissions: 'allow',
    });
    writeFileSync(join(directory, 'a.txt'), 'a');
    const lines = (await send('go')).reasoning.trimEnd().split('\n');
    expect(lines.slice(1, 5).join('\n')).toMatch(
      /^▸ tool read_file \(path: a\.txt\)…\n✓ read_file \(path: a\.txt\) \(\d\.\ds\)\n▸ .*\n✗ read_file \(path: gone\) failed$/,
    );
    expect(lines[5]).toBe(`▸ tool search_web (query: one two ${'x'.repeat(111)}…)…`);
  });

  test('cuts huge output, strips its control sequences, and shows a step that never ended as unfinished', async () => {
    const noisy = String.raw`printf '\033[31mred'; head -c 50000 /dev/zero | tr '\0' x; exit 3`;
    const { send } = rig(always({ run: noisy }, { read: 'a', unfinished: true }, { say: 'ok' }), {
      permissions: 'allow',
      toolCards: 'all',
    });
    const { all, reasoning } = await send('go');
    expect(all('tool-result')).toMatchObject([
      { result: { output: expect.stringMatching(/^redx+\n\[… \d+ characters cut …\]\nx+\n\[exit 3\]$/) } },
      { isError: true, result: expect.stringContaining('Unfinished') },
    ]);
    expect(all('tool-call').every((call) => call.providerExecuted)).toBe(true);
    expect(reasoning).toContain('✗ read_file (path: a) unfinished');
  });

  test.each([
    ['none', []],
    ['changes', ['edit']],
    ['all', ['edit', 'read']],
  ] as const)('has the cards of toolCards: %s', async (toolCards, names) => {
    const { send } = rig(always({ write: 'a', content: 'a' }, { read: 'a' }, { say: 'ok' }), {
      permissions: 'allow',
      toolCards,
    });
    expect((await send('go')).all('tool-call').map((call) => call.toolName)).toEqual(names);
  });

  test('ends at Stop, which cancels the turn and keeps the process', async () => {
    const { chat, sim, texts } = rig(once({ say: 'partial' }, { hang: true }));
    const say = chat();
    const stop = new AbortController();
    const stopped = await say('one', { abortSignal: stop.signal, onText: () => stop.abort() });
    expect(stopped).toMatchObject({
      text: 'partial',
      error: undefined,
      finish: { finishReason: { unified: 'stop', raw: 'cancelled' } },
    });
    await say('two');
    expect(texts()).toEqual(['one', 'two']);
    expect(sim.starts('acp').length).toEqual(1);
  });
});

describe('models', () => {
  test('a change applies on the next turn, and default goes back to what agy chooses', async () => {
    const { chat, sim } = rig({ defaultMode: 'auto' });
    const say = chat();
    await say('a', { model: 'default' });
    await say('b', { model: 'gemini-3.8-flash', providerOptions: { agy: { variant: 'medium' } } });
    await say('c', { model: 'gemini-4-neon', providerOptions: { agy: { agyModelId: 'gemini-4-neon-xhigh' } } });
    await say('d', { model: 'gpt-oss-120b' });
    await say('e', { model: 'default' });
    const ran = sim.prompts().map(({ model }) => model);
    expect(ran).toEqual([ran[0], 'gemini-3.8-flash-medium', 'gemini-4-neon-xhigh', 'gpt-oss-120b-medium', ran[0]]);
    expect(sim.prompts().map(({ mode, remembered }) => `${mode} ${remembered}`)).toEqual(
      [0, 1, 2, 3, 4].map((n) => `default ${n}`),
    );
  });

  test('scripts/export-config-models.ts prints the fragment', () => {
    const { sim } = rig({
      models: [
        { id: 'x-1-low', label: 'X 1 (Low)' },
        { id: 'y-2', label: 'Y 2' },
      ],
    });
    const printed = execFileSync(process.execPath, [
      '--import',
      'tsx',
      'scripts/export-config-models.ts',
      '--bin',
      sim.binary,
    ]);
    expect(JSON.parse(String(printed))).toEqual({
      default: { name: "agy's default" },
      'x-1': { name: 'X 1', variants: { low: { agyModelId: 'x-1-low' } } },
      'y-2': { name: 'Y 2' },
    });
  });
});

describe('bad input names its cause and the next step', () => {
  test.each([
    ['missing-binary', {}, { binary: '/no/such/agy' }, /"binary" names \/no\/such\/agy.*Correct it/],
    ['outdated', { version: '1.4.10' }, {}, /1\.4\.10 is too old.*agy update/],
    ['outdated', { version: '1.5.9' }, { transport: 'acp', automation: true }, /ACP needs 1\.5\.13.*agy update/],
    ['signed-out', { signedOut: true }, {}, /not signed in.*Run `agy`/],
    ['unknown-model', { models: ['other-1-low'] }, {}, /no model "gemini-3\.8-flash".*other-1\[-low\]/],
    ['bad-input', {}, { timeoutMs: 'ten' }, /"timeoutMs" must be a whole number.*got "ten"/],
    ['bad-input', {}, { directory: '/' }, /root of the file system/],
    ['forbidden', {}, { tools: 'opencode' }, /automation.*"automation": true/],
  ] as const)('%s: %j %j', async (kind, scenario, options, message) => {
    const { send, texts } = rig(scenario as never, options as never);
    expect((await send('go')).error).toMatchObject({ kind, message: expect.stringMatching(message) });
    expect(texts()).toEqual([]);
  });

  test('once the user has signed in, the next message works', async () => {
    const { chat, sim, texts } = rig({ signedOut: true });
    const say = chat();
    await say('one');
    sim.script({ signedOut: false });
    await say('two');
    expect(texts()).toEqual([expect.stringMatching(/^one\s+two$/)]);
  });
});

describe('with nobody to ask', () => {
  const write = { write: 'a.txt', content: 'x' };

  test.each([
    ['opencode', 'nobody to ask'],
    ['deny', '"permissions" is "deny"'],
  ] as const)(
    'permissions: %s denies a write that agy does not ask about, and agy goes on',
    async (permissions, why) => {
      const { send, directory, texts } = rig(always({ ...write, asks: false }, { sayResult: true }), { permissions });
      const { text, reasoning, warnings } = await send('go');
      expect(reasoning).toContain(why);
      expect(JSON.stringify(warnings)).toContain('Denied write_file (path: a.txt)');
      expect(text).toContain('denied');
      expect(readdirSync(directory)).toEqual([]);
      expect(texts()).toEqual(['go']);
    },
  );

  test('an agy that runs no hook is told of a denial in a prompt, three times at most', async () => {
    const { send, directory, texts } = rig({ hooks: 'ignored', ...always(write) });
    await send('go');
    expect(readdirSync(directory)).toEqual([]);
    expect(texts()).toHaveLength(4);
  });

  test('allow grants, except in plan mode', async () => {
    const { send, directory } = rig(always({ ...write, asks: false }, { say: 'ok' }), { permissions: 'allow' });
    await send('one', { headers: { 'x-agy-agent': 'plan' } });
    expect(readdirSync(directory)).toEqual([]);
    await send('two');
    expect(readdirSync(directory)).toEqual(['a.txt']);
  });

  test.each(['opencode', 'deny'] as const)(
    'with no hook, an unasked edit fails the turn under permissions: %s',
    async (permissions) => {
      const { send } = rig({ hooks: 'ignored', asks: 'nothing', ...always(write, { say: 'ok' }) }, { permissions });
      expect((await send('go')).error?.kind).toBe('forbidden');
    },
  );

  test('a question does not hang the turn', async () => {
    const { send } = rig(always({ ask: 'Which one?', options: ['a', 'b'] }, { say: 'went on' }));
    expect(await send('go')).toMatchObject({
      text: 'went on',
      reasoning: expect.stringContaining('nobody to ask: Which one?'),
    });
  });
});

describe('what the user sends', () => {
  const file = (mediaType: string, filename: string) =>
    ({ type: 'file', mediaType, filename, data: new Uint8Array([104, 105]) }) as const;

  test('images go inline from every unanswered message, and what agy cannot take is named', async () => {
    const { send, sim } = rig();
    const { reasoning } = await send([
      { role: 'user', content: [file('image/png', 'a.png'), file('application/zip', 'b.zip')] },
      { role: 'user', content: [file('image/webp', 'c.webp'), file('text/plain', 'd.txt')] },
    ]);
    expect(sim.prompts()).toMatchObject([
      {
        images: [{ mimeType: 'image/png', data: 'aGk=' }, { mimeType: 'image/webp' }],
        text: expect.stringContaining('d.txt\n\nhi'),
      },
    ]);
    expect(reasoning).toMatch(/"b\.zip" was not sent.*give agy its path/);
  });

  test('a model that cannot see is sent no image, and the user is told', async () => {
    const { send, sim } = rig();
    const { reasoning } = await send([{ role: 'user', content: [file('image/png', 'a.png')] }], {
      model: 'gpt-oss-120b',
    });
    expect(reasoning).toContain('cannot see images');
    expect(sim.prompts()[0]?.images).toEqual([]);
  });

  test('with imageInput: false the user is told what to do', async () => {
    const { send, sim } = rig({}, { imageInput: false });
    expect((await send([{ role: 'user', content: [file('image/png', 'a.png')] }])).reasoning).toContain(
      '"imageInput" is false',
    );
    expect(sim.prompts()[0]?.images).toEqual([]);
  });

  test('a leading slash is text, unless agy advertises the command', async () => {
    const { send, sim, texts } = rig();
    await send('/compact');
    await send('/usr is full');
    expect(sim.received('command').map(({ name }) => name)).toEqual(['compact']);
    expect(texts().at(-1)).toBe('Message:\n/usr is full');
  });

  test("agy's silent /compact gets an answer, and the conversation goes on", async () => {
    const { send, texts } = rig();
    const session = 'ses_1';
    await send('one', { session });
    const chat = [user('one'), assistant('echo: one'), user('/compact')];
    const { text } = await send(chat, { session });
    expect(text).toBe('agy has compacted its own copy of the chat.');
    await send([...chat, assistant(text), user('two')], { session });
    expect(texts()).toEqual(['one', 'two']);
  });

  test('a /compact that has no answer does not swallow the next message', async () => {
    const { send } = rig();
    expect((await send([user('/compact'), user('two')])).text).toBe('echo: two');
  });

  test("one of agy's commands still runs after a message that is waiting", async () => {
    const { send, sim } = rig();
    await send('hello');
    await send([user('I ran ls'), user('/plan a cart')]);
    expect(sim.received('command')).toMatchObject([{ name: 'plan', text: expect.stringContaining('I ran ls') }]);
  });

  test("one of agy's commands still runs when the chat has to be seeded first", async () => {
    const { send, sim, texts } = rig();
    await send('hello');
    const { text } = await send([user('one'), assistant('1'), user('/plan a cart')], { session: 'ses_1' });
    expect(sim.received('command')).toMatchObject([{ text: '/plan a cart' }]);
    expect(texts()[1]).toContain('<chat_history>');
    expect(text).toBe('echo: /plan a cart');
  });
});

test("Google's position is shown once on a personal plan, before the answer", async () => {
  const { send, texts } = rig({ plan: 'personal' });
  expect((await send('one')).reasoning).toMatch(
    /personal plan \(Google AI Pro\).*suspended accounts.*re-seeded history/,
  );
  expect((await send('two')).reasoning).not.toContain('personal plan');
  expect(texts()).toEqual(['one', 'two']);
});

test('scratch mode gives each chat an empty folder, and prunes only its own old ones', async () => {
  const { chat, sim, directory } = rig({}, { workdirMode: 'scratch' });
  const say = chat('a');
  await say('one');
  await say('two');
  const [first = '', second] = sim.prompts().map(({ cwd }) => cwd);
  expect(second).toEqual(first);
  expect(readdirSync(first)).toEqual([]);
  expect(first.startsWith(directory)).toEqual(false);
  const foreign = join(dirname(first), 'not-ours');
  writeFileSync(foreign, '');
  for (const path of [first, foreign]) utimesSync(path, 0, 0);
  await chat('b')('three');
  await vi.waitFor(
    () =>
      expect(readdirSync(dirname(first)).map((name) => join(dirname(first), name))).toEqual([
        sim.prompts()[2]?.cwd,
        foreign,
      ]),
    20_000,
  );
});

test('the state is private, holds no prompt or answer, and nothing goes into the project', async () => {
  const { chat, stateDir, directory, provider } = rig();
  await chat()('a-secret-prompt');
  await provider.close();
  const paths = readdirSync(stateDir, { recursive: true, encoding: 'utf8' }).map((name) => join(stateDir, name));
  expect(paths.filter((path) => statSync(path).mode & 0o077)).toEqual([]);
  expect(paths.filter((path) => statSync(path).isFile() && /secret.prompt/i.test(readFileSync(path, 'utf8')))).toEqual(
    [],
  );
  expect(paths.length > 5).toEqual(true);
  expect(readdirSync(directory)).toEqual([]);
});

test('pre-warming makes one spare conversation, which the first message uses', async () => {
  const { provider, send, sim } = rig();
  await Promise.all([provider.prewarm('gemini-3.8-flash'), provider.prewarm('default')]);
  await provider.prewarm();
  await send([{ role: 'system', content: 'Be brief.' }, user('go')]);
  expect(sim.received('request').filter(({ method }) => method === 'session/new')).toHaveLength(1);
  expect(sim.prompts()).toMatchObject([{ model: 'gemini-3.8-flash-high', systemAppend: 'Be brief.' }]);
});
