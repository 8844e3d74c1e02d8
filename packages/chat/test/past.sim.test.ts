import { describe, expect, test } from 'vitest';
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

describe('reads back as the user wrote it:', () => {
  const long = `Needle $& first\n${'a line of a log\n'.repeat(15_000)}last`;
  const ok = { rules: [{ when: '', steps: [{ say: 'ok' }] }] };

  async function readBack({ chats, sim }: ReturnType<typeof rig>) {
    const found = (await listPast(chats)).find(({ id }) => id === sim.prompts()[0]?.conversationId);
    const texts = found ? readPast(chats.engine, found).flatMap(({ text }) => text || []) : [];
    return { title: found?.title, texts };
  }

  test('a message that was staged as a file, for as long as that is kept', async () => {
    const agy = rig(ok);
    await agy.send([long]);
    expect(await readBack(agy)).toEqual({ title: expect.stringMatching(/^Needle/), texts: [long, 'ok'] });
    agy.chats.engine.conversations.forget(agy.sim.prompts()[0]?.conversationId ?? '');
    expect((await readBack(agy)).texts[0]).toMatch(/^\[A message of \d+ bytes, .* no longer kept\.\]$/);
  });

  test('a seed that took several prompts', async () => {
    const agy = rig(ok, { automation: true });
    // A prompt is read back trimmed, so a space just where the record was broken would be lost.
    const log = long.replaceAll(' ', '_');
    await agy.send([[log, 'hi'], 'and again'], { tools: { lean: true, list: [] } });
    expect((await readBack(agy)).texts).toEqual([log, 'hi', 'and again', 'ok']);
  });

  test('a seed with an image, to headless agy', async () => {
    const agy = rig(ok, { transport: 'headless' });
    const image = { type: 'file', mediaType: 'image/png', data: 'AAAA' } as const;
    await agy.send([
      ['Hello', 'hi'],
      [{ type: 'text', text: 'look' }, image],
    ]);
    expect(await readBack(agy)).toEqual({ title: 'Continued: Hello', texts: ['Hello', 'hi', 'look', 'ok'] });
  });

  test('a turn that we had to ask agy to go on with', async () => {
    const spent = { when: 'Hello', steps: [{ fail: 'You have exhausted your quota on this model.' }] };
    const agy = rig({ rules: [spent, ...ok.rules] }, { fallback: 'claude-sonnet-5-5' });
    await agy.send(['Hello']);
    expect((await readBack(agy)).texts).toEqual(['Hello', expect.stringContaining('quota'), 'ok']);
  });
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
