// A message that the lean agent gets in several prompts.
import { expect, test } from 'vitest';
import type { Delivery } from '../../src/index.ts';
import { allow, openChat, say } from './watch.ts';

const lean = { tools: { list: [], lean: true } };
const long = `the start\n${'é'.repeat(150_000)}\nthe end`;
const letters = (prompts: { text: string }[]) => prompts.map(({ text }) => text.replace(/[^é]/g, '')).join('').length;

test('one that steers a turn arrives whole, and before a later one', async () => {
  const { play, sim } = openChat({}, { automation: true });
  const seen = play([{ say: 'Soon.' }, { gate: 'go' }], allow, lean);
  await seen.next('text');
  const steering: Delivery = { compose: ({ fit }) => fit([{ type: 'text', text: long }]) };
  seen.turn.steer?.(steering);
  seen.turn.steer?.(say('hello'));
  sim.open('go');
  await seen.done;
  expect(letters(sim.prompts())).toBe(150_000);
  expect(sim.prompts().at(-1)?.text).toBe('hello');
});

test('Stop between its prompts sends no more of them', async () => {
  const { send, sim } = openChat({ rules: [{ when: 'the start', steps: [{ hang: true }] }] }, { automation: true });
  const seen = send(long, lean);
  await sim.until((record) => record.type === 'prompt');
  seen.turn.cancel();
  await send('next', { ...lean, id: (await seen.done).id }).done;
  expect(sim.prompts().map(({ text }) => text.slice(0, 9))).toEqual(['the start', 'next']);
});
