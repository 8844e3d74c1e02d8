// We use what agy's `initialize` and its sessions offer, and no more.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { openChat } from '../turn/watch.ts';

async function secondTurnAfterRestart(chat: ReturnType<typeof openChat>) {
  const first = await chat.send('one').done;
  await chat.engine.close();
  return { first, second: await chat.send('two', { id: first.id }).done };
}

test('without resume, a conversation is loaded and its replay is dropped', async () => {
  const { first, second } = await secondTurnAfterRestart(openChat({ lacks: ['resume'] }));
  expect(second).toMatchObject({ id: first.id, text: 'echo: two' });
});

test('without resume and load, a new conversation is started', async () => {
  const { first, second } = await secondTurnAfterRestart(openChat({ lacks: ['resume', 'load'] }));
  expect(second.outcome).toBe('done');
  expect(second.id).not.toBe(first.id);
});

test('a load with nothing to replay has found no conversation', async () => {
  const { send } = openChat({ lacks: ['resume'] });
  expect(await send('hi', { id: 'gone' }).done).toMatchObject({
    outcome: 'done',
    id: expect.not.stringMatching('gone'),
  });
});

test('without close, a session is not asked to', async () => {
  const { send, engine, requests } = openChat({ lacks: ['close'] });
  await engine.release((await send('hi').done).id);
  await send('again').done;
  expect(requests('session/close')).toEqual([]);
});

test.each(['set_model', 'config_options'] as const)(
  'without %s, the model and the mode are still set',
  async (lack) => {
    const { send, sim } = openChat({ lacks: [lack] });
    await send('hi', { model: 'gemini-3.8-flash-low', mode: 'plan' }).done;
    expect(sim.prompts()).toMatchObject([{ model: 'gemini-3.8-flash-low', mode: 'plan' }]);
  },
);

test('without append, the instructions go with the first message only', async () => {
  const { send, sim } = openChat({ lacks: ['append'] });
  const { id } = await send('one', { instructions: 'Be brief.' }).done;
  await send('two', { id, instructions: 'Be brief.' }).done;
  expect(sim.prompts().map(({ text }) => text.includes('Be brief.'))).toEqual([true, false]);
});

test('without images, the message goes without them and the user is told', async () => {
  const { ask } = openChat({ lacks: ['images'] });
  const { outcome, notices } = await ask([{ type: 'image', mimeType: 'image/png', data: 'AAAA' }]);
  expect(outcome).toBe('done');
  expect(notices).toEqual([expect.stringContaining('no images')]);
});

test('steps without names are judged and shown by their kind', async () => {
  const { play, directory } = openChat({ lacks: ['tool_names'], hooks: 'ignored' });
  const path = join(directory, 'a.txt');
  writeFileSync(path, 'a');
  const { steps } = await play([{ read: 'a.txt' }, { write: 'a.txt', content: 'b' }, { run: 'true' }, { say: 'ok' }])
    .done;
  expect(steps).toMatchObject([
    { action: { kind: 'read', path } },
    { action: { kind: 'edit', path }, judged: true },
    { action: { kind: 'command', command: 'true' }, judged: true },
  ]);
});

test('an answer that is still cut says so', async () => {
  const { send } = openChat({ rules: [{ when: '', steps: [{ say: 'and' }, { stop: 'max_tokens' }] }] });
  expect(await send('hi').done).toMatchObject({ outcome: 'done', isCut: true });
});
