import { createHash } from 'node:crypto';
import { existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import type { LanguageModelV3Message } from '@ai-sdk/provider';
import fc from 'fast-check';
import { expect, test, vi } from 'vitest';
import { createAgyProvider } from '../src/entries/index.ts';
import { assistant, once, read, rig, user } from './rig.ts';

const diverged = '⟲ history diverged — new agy conversation seeded';
const inOpenCode = { 'User-Agent': 'opencode/1.19.5' };

const keeping = [
  'say',
  'say',
  'same words',
  'queue',
  'plan',
  'variant',
  'stop',
  'fail',
  'unsent',
  'other',
  'shell',
  'restart',
  'move',
] as const;
const changing = ['undo', 'undo and repeat', 'edit', 'delete', 'reorder', 'fork', 'lose'] as const;

test('whatever happens on the screen, the conversation in use knows each visible message once', async () => {
  const rules = [
    { when: 'STOP', steps: [{ say: 'partial' }, { hang: true } as const] },
    { when: 'FAIL', steps: [{ fail: 'INVALID_ARGUMENT (code 400): no' }] },
    { when: '#', steps: [{ say: 'fine' }] },
  ];
  const { send, sim, provider, directory } = rig({ rules });
  const moved = join(directory, 'elsewhere');
  mkdirSync(moved);
  let serial = 0;

  const play = async (events: [(typeof keeping | typeof changing)[number], number][]) => {
    let session = `ses_${++serial}`;
    let screen: { id: string; word: string; messages: LanguageModelV3Message[] }[] = [];
    let [inUse, changed, workdir] = ['', false, directory];
    const add = (word = `#${++serial}#`, text = word) =>
      screen.push({ id: `msg_${++serial}`, word, messages: [user(text)] });

    for (const [event, pick] of events) {
      const place = pick % Math.max(1, screen.length);
      const last = screen.at(-1)?.word;
      changed ||= changing.includes(event as never);
      if (event === 'undo') screen = screen.slice(0, place);
      if (event === 'undo and repeat') screen.pop();
      if (event === 'delete') screen.splice(place, 1);
      if (event === 'reorder') screen.unshift(...screen.splice(place, 1));
      if (event === 'edit' && screen[place])
        Object.assign(screen[place], { word: `#${++serial}#`, messages: [user(`#${serial}#`), assistant('fine')] });
      if (event === 'fork') session = `ses_${++serial}`;
      if (event === 'move') workdir = workdir === moved ? directory : moved;
      if (event === 'restart' || event === 'lose') await provider.close();
      if (event === 'lose') rmSync(join(homedir(), '.gemini'), { recursive: true, force: true });
      if (event === 'queue' || event === 'other' || event === 'unsent' || event === 'shell') add();
      const extra = screen.at(-1);
      if (event === 'other') extra?.messages.push(assistant('from another provider'));
      if (event === 'shell' && extra) {
        const call = { toolCallId: 'c', toolName: 'bash' };
        extra.messages = [
          user('The following tool was executed by the user'),
          { role: 'assistant', content: [{ type: 'tool-call', ...call, input: { command: `echo ${extra.word}` } }] },
          { role: 'tool', content: [{ type: 'tool-result', ...call, output: { type: 'text', value: 'output' } }] },
        ];
      }
      const call = (stop: AbortController) => {
        const prompt = screen.flatMap((entry) => structuredClone(entry.messages));
        const reminder = { type: 'text', text: '<system-reminder>\nPlan mode ACTIVE\n</system-reminder>' } as const;
        if (event === 'plan') (prompt.at(-1)?.content as object[]).push(reminder);
        const system = {
          role: 'system',
          content: `<env>\n  Working directory: ${workdir}\n  Today's date: ${serial}\n</env>`,
        } as const;
        const agy = {
          facts: { messageIds: screen.map(({ id }) => id) },
          ...(event === 'variant' && { variant: 'low' }),
        };
        return send([system, ...prompt], {
          session,
          headers: inOpenCode,
          providerOptions: { agy },
          abortSignal: stop.signal,
          onText: () => event === 'stop' && stop.abort(),
        });
      };
      if (event === 'unsent') {
        const stopped = new AbortController();
        stopped.abort();
        await call(stopped);
      }
      const word = event === 'undo and repeat' || event === 'same words' ? last : undefined;
      const suffix = { stop: ' STOP', fail: ' FAIL' }[event as string] ?? '';
      if (word) add(word);
      else add(`#${++serial}#`, `#${serial}#${suffix}`);
      const reply = await call(new AbortController());
      if (!reply.error) screen.at(-1)?.messages.push(assistant(reply.text));

      const { conversationId, cwd } = sim.prompts().at(-1) ?? {};
      const known = sim.prompts().filter((prompt) => prompt.conversationId === conversationId);
      expect(known.flatMap(({ text }) => text.match(/#\d+#/g) ?? [])).toEqual(screen.map((entry) => entry.word));
      expect(cwd).toBe(workdir);
      expect(known.at(-1)?.remembered).toBe(known.length - 1);
      if (inUse && !changed) {
        expect(conversationId).toBe(inUse);
        expect(reply.reasoning).not.toContain(diverged);
      }
      [inUse, changed] = [conversationId ?? '', false];
    }
  };
  const events = fc.array(fc.tuple(fc.constantFrom(...keeping, ...changing), fc.nat(20)), {
    minLength: 4,
    maxLength: 14,
  });
  await fc.assert(fc.asyncProperty(events, play), { seed: 3, numRuns: 40, endOnFailure: true });
}, 120_000);

test('40 CJK messages of 4,000 characters re-seed with the question intact', async () => {
  const { send, texts } = rig();
  const history = Array.from({ length: 40 }, (_, n) => (n % 2 ? assistant : user)(`第${n}号${'漢'.repeat(4000)}`));
  const question = `${'問'.repeat(4000)}？`;
  const { reasoning } = await send([...history, user(question)]);
  const [seed = ''] = texts();
  expect(seed.endsWith(question)).toBe(true);
  expect(Buffer.byteLength(seed)).toBeLessThan(180_000);
  expect(seed).toMatch(/第0号.*left out here.*第38号.*第39号/s);
  expect(reasoning).toMatch(/history diverged.*got it shortened/s);
});

test('a message that is too big goes whole into a file; past 20 MB it is refused', async () => {
  const { send, texts, sim, directory } = rig();
  const big = `${'長'.repeat(100_000)} the question`;
  const { text: answer } = await send(big, { session: 's' });
  const path = texts()[0]?.split('\n').at(-1) ?? '';
  expect(readFileSync(path, 'utf8') === big).toBe(true);
  expect(path).not.toContain(directory);
  sim.script({ rules: [{ when: 'read it', steps: [{ read: path, asks: true }, { sayResult: true }] }] });
  expect((await send([user(big), assistant(answer), user('read it')], { session: 's' })).text).toContain('長長');

  const tooBig = user('x'.repeat(21 * 1024 * 1024));
  expect((await send([tooBig], { session: 't' })).error?.message).toMatch(/21\.0 MB.*limit is 20 MB/);
  expect((await send([tooBig, user('never mind')], { session: 't' })).text).toBe('echo: never mind');
});

test('two callers with other few-shot answers to the same examples do not share a conversation', async () => {
  const { send, sim } = rig();
  const { text } = await send([user('example'), assistant('first style'), user('one')]);
  await send([user('example'), assistant('second style'), user('one'), assistant(text), user('two')]);
  expect(sim.prompts()[1]).toMatchObject({ remembered: 0, text: expect.stringContaining('second style') });
});

test("a stream that is dropped unread while agy asks does not hold up the chat's next call", async () => {
  const { send, sim, provider } = rig(once({ say: 'First' }, { run: 'true' }));
  await provider('default').doStream({ prompt: [user('one')], headers: { 'x-opencode-session-id': 's' } });
  await sim.until((record) => record.type === 'prompt');
  expect((await send([user('one'), user('two')], { session: 's' })).text).toBe('echo: two');
});

test("a host's retry asks agy to go on, and never sends the prompt again", async () => {
  const { send, texts } = rig();
  const call = { session: 's', headers: inOpenCode, providerOptions: { agy: { facts: { messageIds: ['msg_1'] } } } };
  await send('deploy', call);
  await send('deploy', call);
  expect(texts()).toEqual(['deploy', expect.stringContaining('Go on from where you stopped')]);
});

test.each([
  ['a damaged file', (file: string) => writeFileSync(file, '{"version":1,"da')],
  ['a write that never happened', (file: string, earlier: string) => writeFileSync(file, earlier)],
  [
    'a folder that cannot be written',
    (file: string) => {
      rmSync(join(file, '..'), { recursive: true });
      writeFileSync(join(file, '..'), '');
    },
  ],
  ['a file from a newer version', (file: string) => writeFileSync(file, '{"version":99,"data":"future"}')],
])('%s costs a binding, which a re-seed repairs', async (name, damage) => {
  const { chat, stateDir, sim } = rig();
  const say = chat('s');
  const file = join(stateDir, 'bindings', 's.json');
  await say('one');
  const earlier = readFileSync(file, 'utf8');
  await say('two');
  damage(file, earlier);
  expect(await say('three')).toMatchObject({ text: 'echo: three', reasoning: expect.stringContaining(diverged) });
  expect(sim.prompts()[2]).toMatchObject({ remembered: 0, text: expect.stringMatching(/one.*two.*three$/s) });
  if (name.includes('newer')) expect(readFileSync(file, 'utf8')).toContain('future');
  if (name.includes('damaged')) expect(existsSync(`${file}.damaged`)).toBe(true);
});

test('two OpenCode processes take turns in one conversation, and each sees what the other added', async () => {
  const { send, sim, options } = rig({ rules: [{ when: 'slow', steps: [{ say: 'ok' }, { gate: 'go' }] }] });
  // Each provider has its own agy, as another process has.
  const second = createAgyProvider(options);
  const headers = { ...inOpenCode, 'x-opencode-session-id': 's' };
  const history = [user('slow'), assistant('ok'), user('from the second')];
  const first = send('slow', { headers });
  await vi.waitUntil(() => existsSync(join(options.stateDir, 'bindings', 's.json')), 20_000);
  const [watched, whole] = (await second('default').doStream({ prompt: history, headers })).stream.tee();
  for await (const part of watched.values({ preventCancel: true }))
    if (JSON.stringify(part).includes('another turn is using')) break;
  expect(sim.prompts()).toHaveLength(1);
  sim.open('go');
  await Promise.all([first, read(whole)]);
  await send([...history, assistant('ok'), user('back')], { headers });
  expect(sim.prompts().map(({ text, remembered }) => `${remembered} ${text}`)).toEqual([
    '0 slow',
    '1 from the second',
    '2 back',
  ]);
  await second.close();
});

test.each([1, 2])(
  "a chat in format %i of agy-bridge-opencode's file is adopted, and the file is left alone",
  async (version) => {
    const { send, sim, stateDir } = rig();
    await send('hi', { session: 'made by the bridge' });
    const conversationId = sim.prompts()[0]?.conversationId;
    const hashes = [
      '0000000000000000',
      createHash('sha256')
        .update(JSON.stringify(user('hi')))
        .digest('hex')
        .slice(0, 16),
    ];
    expect(hashes[1]).toBe('734a8cb6f1677f33');
    const record = { conversationId, updatedAt: new Date().toISOString(), hashes };
    const stored = JSON.stringify({ version, sessions: { s: version === 1 ? record : [record], edited: [record] } });
    const file = join(stateDir, 'agy-bridge', 'opencode-sessions.json');
    mkdirSync(join(file, '..'));
    writeFileSync(file, stored);

    const system = { role: 'system', content: 'a later date' } as const;
    await send([system, user('hi'), assistant('hello'), user('next')], { session: 's' });
    await send([system, user('hey'), assistant('hello'), user('next')], { session: 'edited' });
    expect(sim.prompts().slice(1)).toMatchObject([{ text: 'next', conversationId }, { remembered: 0 }]);
    expect(readFileSync(file, 'utf8')).toBe(stored);
  },
);
