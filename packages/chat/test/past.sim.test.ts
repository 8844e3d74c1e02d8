import { expect, test } from 'vitest';
import { listPast, readPast } from '../src/index.ts';
import { rig } from './rig.ts';
import type { Line } from './screen.ts';

const earlier: Line[] = [['Say "hi"', 'hi'], 'and again'];

test('a seeded conversation is named for its chat, and reads back as that chat', async () => {
  const { chats, send, sim } = rig();
  await send(earlier);
  const seeded = (await listPast(chats)).find(({ id }) => id === sim.prompts()[0]?.conversationId);
  expect(seeded?.title).toBe('Continued: Say "hi"');
  const texts = seeded && readPast(chats.engine, seeded).map(({ text }) => text);
  expect(texts).toEqual(['Say "hi"', 'hi', 'and again', 'echo: and again']);
});

test("a conversation that agy's terminal shares says that it cannot keep a server running", async () => {
  const steps = [{ run: 'sleep 600', daemon: true }, { say: 'up' }];
  const { chats, send, sim } = rig({ rules: [{ when: 'serve', steps }] });
  await send(['hi']);
  chats.engine.conversations.share(sim.prompts()[0]?.conversationId ?? '');
  expect((await send([['hi', 'echo: hi'], 'serve'])).notices).toContain('which ends "sleep 600"');
});

test('a conversation that only wrote a summary is not listed', async () => {
  const { chats, request, sim } = rig();
  const { end } = await chats.compact(request(earlier), { ask: 'Sum it up.', waiting: [], notice() {} });
  expect(sim.prompts()).toHaveLength(1);
  expect((await listPast(chats)).map(({ id }) => id)).not.toContain(end.conversationId);
});
