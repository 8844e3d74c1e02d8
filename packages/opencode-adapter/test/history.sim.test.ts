import { createHash } from 'node:crypto';
import { existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test, vi } from 'vitest';
import { createAgyProvider } from '../src/entries/index.ts';
import { assistant, once, read, rig, user } from './rig.ts';

const diverged = '⟲ history diverged — new agy conversation seeded';
const inOpenCode = { 'User-Agent': 'opencode/1.19.5' };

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
