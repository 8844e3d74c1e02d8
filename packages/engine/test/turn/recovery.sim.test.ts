// Whatever happens to agy, each message is heard once, and one process writes to a conversation.
import type { Scenario } from '@opencode-agy/agy-sim';
import { describe, expect, test } from 'vitest';
import type { Delivery } from '../../src/index.ts';
import { isAlive } from '../headless/rig.ts';
import { openChat, say } from './watch.ts';

/** A caller that keeps the stamp, and marks a message that has to carry the history. */
function caller() {
  let sent: { id: string; stamp: string } | undefined;
  const delivery = (text: string): Delivery => ({
    resume: sent,
    compose: ({ isNew }) => [{ type: 'text', text: isNew && sent ? `seeded ${text}` : text }],
    onSent: (now) => (sent = now),
  });
  return { delivery, saying: (text: string) => ({ plan: () => delivery(text) }), sent: () => sent };
}

const quickly = { idleTimeoutMs: 1500, terminationGraceMs: 300 };

test.each(['die', 'freeze'] as const)('a message sent as agy is about to %s arrives once, re-seeded', async (fault) => {
  const { send, sim } = openChat({ promptFaults: ['ok', fault] }, quickly);
  const { saying, sent } = caller();
  await send('', saying('one')).done;
  const { id, outcome } = await send('', saying('two')).done;
  expect(outcome).toBe('done');
  expect(sim.prompts().map(({ text }) => text)).toEqual(['one', 'seeded two']);
  expect(sent()?.id).toBe(id);
});

test('so does a steering message', async () => {
  const { send, sim } = openChat({
    promptFaults: ['ok', 'die'],
    rules: [{ when: 'one', steps: [{ say: 'Working.' }, { hang: true }] }],
  });
  const { saying, delivery, sent } = caller();
  const seen = send('', saying('one'));
  await expect.poll(sent, { timeout: 20_000 }).toBeDefined();
  seen.turn.steer?.(delivery('two'));
  expect((await seen.done).outcome).toBe('done');
  expect(sim.prompts().map(({ text }) => text)).toEqual(['one', 'seeded two']);
});

describe.each([true, false])('in a conversation that is resumed with no stamp (required: %s)', (required) => {
  async function sendTwo(scenario: Scenario) {
    const { send, sim } = openChat(scenario);
    const { id } = await send('one').done;
    const end = await send('', { plan: () => ({ ...say('two'), resume: { id, required } }) }).done;
    const heard = sim.prompts().flatMap(({ text, conversationId }) => (conversationId === id ? text : []));
    return { end, heard };
  }

  test('a message that agy stored just before it died is not sent again', async () => {
    const { heard } = await sendTwo({ rules: [{ when: 'two', steps: [{ crash: 1 }], times: 1 }] });
    expect(heard).toEqual(['one', 'two', expect.stringContaining('Go on')]);
  });

  test('one that it did not store is', async () => {
    const { heard } = await sendTwo({ promptFaults: ['ok', 'die'] });
    expect(heard).toEqual(['one', 'two']);
  });

  test('with no transcript to tell, the conversation is left alone', async () => {
    const { end, heard } = await sendTwo({ promptFaults: ['ok', 'die'], persist: false });
    expect(heard).toEqual(['one']);
    expect(end.outcome).toBe(required ? 'failed' : 'done');
  });
});

describe('after a Stop before any update', () => {
  test('the caller is told at once, and the conversation goes on if agy confirms', async () => {
    const { send, sim } = openChat({ rules: [{ when: 'one', steps: [{ hang: true }] }] });
    const { saying, sent } = caller();
    const seen = send('', saying('one'));
    await sim.until((record) => record.type === 'prompt');
    seen.turn.cancel();
    expect(sent()).toBeDefined();
    expect((await send('', saying('two')).done).text).toBe('echo: two');
  });

  test('the next turn re-seeds if agy never does', async () => {
    const { send, sim } = openChat({ promptFaults: ['freeze'] }, { terminationGraceMs: 300 });
    const { saying } = caller();
    const seen = send('', saying('one'));
    await sim.marked('freeze');
    seen.turn.cancel();
    expect((await send('', saying('two')).done).text).toBe('echo: seeded two');
  });
});

describe('late speech does not confirm a message that is still waiting', () => {
  async function sendDuringLateSpeech() {
    const later = [{ think: 'Late.' }, { mark: 'late' }, { gate: 'sent' }, { think: 'More.' }, { hang: true } as const];
    const { send, sim } = openChat({ rules: [{ when: 'one', steps: [{ say: 'Done.' }, { later }] }] });
    const { saying } = caller();
    await send('', saying('one')).done;
    await sim.marked('late');
    const second = send('', saying('two'));
    await sim.until((record) => record.type === 'request' && JSON.stringify(record.params).includes('"two"'));
    sim.open('sent');
    await second.next('thought', ({ text }) => text === 'More.');
    return { send, sim, saying, second };
  }

  test('when agy dies', async () => {
    const { sim, second } = await sendDuringLateSpeech();
    for (const { pid } of sim.starts('acp')) process.kill(pid, 'SIGKILL');
    expect((await second.done).text).toBe('echo: seeded two');
  });

  test('when the user stops it', async () => {
    const { send, saying, second } = await sendDuringLateSpeech();
    second.turn.cancel();
    expect((await send('', saying('three')).done).text).toBe('echo: seeded three');
  });
});

test('a refused message does not count as heard', async () => {
  const { send } = openChat({ rules: [{ when: 'one', steps: [{ stop: 'refusal' }] }] });
  const { saying } = caller();
  expect((await send('', saying('one')).done).error?.kind).toBe('refused');
  expect((await send('', saying('two')).done).text).toBe('echo: seeded two');
});

test('one crash with four chats running is recovered from, and pauses nothing', async () => {
  const { send, sim } = openChat({ rules: [{ when: 'work', steps: [{ say: 'On it.' }, { hang: true }] }] });
  const chats = [1, 2, 3, 4].map(() => send('work'));
  for (const chat of chats) await chat.next('text');
  for (const { pid } of sim.starts('acp')) process.kill(pid, 'SIGKILL');
  for (const chat of chats) expect((await chat.done).outcome).toBe('done');
  expect((await send('next').done).outcome).toBe('done');
});

test('a fallback that fails gives both causes', async () => {
  const rules = [
    { when: 'hi', steps: [{ fail: 'Individual quota reached. Resets in 1h.' }] },
    { when: 'Go on', steps: [{ fail: 'UNAVAILABLE (code 503): No capacity available' }] },
  ];
  const { send } = openChat({ rules }, { fallback: ['gpt-oss-120b-medium'] });
  const { error } = await send('hi', { model: 'gemini-3.8-flash' }).done;
  expect(error?.kind).toBe('quota');
  expect(error?.message).toContain('No capacity');
});

test('a failed turn keeps its usage', async () => {
  const { play } = openChat();
  const { usage } = await play([{ run: 'true' }, { fail: 'UNAVAILABLE (code 503): No capacity available' }]).done;
  expect(usage.context).toBeGreaterThan(0);
});

describe('when agy obeys neither cancel nor close, and another chat is busy', () => {
  async function stopStubbornChat() {
    const rules = [{ when: 'work', steps: [{ say: 'On it.' }, { gate: 'go' }] }];
    const chat = openChat({ ignoreCancel: true, stall: ['session/close'], rules }, { terminationGraceMs: 300 });
    const { saying } = caller();
    const [other, stubborn] = [chat.send('work'), chat.send('', saying('work'))];
    await Promise.all([other.next('text'), stubborn.next('text')]);
    stubborn.turn.cancel();
    return { ...chat, saying, other, id: (await stubborn.done).id };
  }

  test('the chat moves to a new conversation, and the other is not disturbed', async () => {
    const { send, saying, sim, other } = await stopStubbornChat();
    expect((await send('', saying('two')).done).text).toBe('echo: seeded two');
    sim.open('go');
    expect(await other.done).toMatchObject({ outcome: 'done', notices: [] });
  });

  test('the old process is ended before that very conversation is opened again', async () => {
    const { send, sim, id } = await stopStubbornChat();
    expect((await send('two', { id }).done).id).toBe(id);
    expect(isAlive(sim.starts('acp')[0]?.pid ?? 0)).toBe(false);
  });
});
