import { existsSync, mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Scenario, Step } from '@opencode-agy/agy-sim';
import { describe, expect, test } from 'vitest';
import type { ChatEvent, Policy } from '../src/index.ts';
import { allowAll, rig } from './rig.ts';
import { type Line, screen } from './screen.ts';

const on = (when: string, ...steps: Step[]): Scenario => ({ rules: [{ when, steps, times: 1 }] });
const isWaiting = (event: ChatEvent) => event.type === 'progress' && event.text.startsWith('… Waiting for');

function signal<T = void>() {
  let fire = (_: T) => {};
  const fired = new Promise<T>((resolve) => (fire = resolve));
  return { fire, fired };
}

describe("with the client's tools", () => {
  const tools = { lean: false, list: [{ name: 'lookup', inputSchema: { type: 'object' } }] };
  const resultsFor = (calls: { id: string }[]) =>
    new Map(calls.map(({ id }) => [id, { content: [{ type: 'text' as const, text: 'found' }], isError: false }]));
  const looksUp = on('go', { mcp: 'lookup' }, { sayResult: true });

  test('a second request under the same id leaves a paused turn alone', async () => {
    const { send } = rig(looksUp, { automation: true });
    const paused = await send(['go'], { tools });
    expect(paused.last).toEqual({ type: 'pause' });
    expect((await send(['a subagent'], { tools })).text).toBe('echo: a subagent');
    expect((await send([['go', []]], { tools, results: resultsFor(paused.all('call')) })).text).toBe('found');
  });

  test('a request that is sent again gets the same calls, and agy hears nothing twice', async () => {
    const { send, heard } = rig(looksUp, { automation: true });
    const first = await send(['go'], { tools });
    expect((await send(['go'], { tools })).all('call')).toEqual(first.all('call'));
    expect(heard()).toEqual(['go']);
  });

  test('parallel calls come as one batch', async () => {
    const calls = [1, 2, 3].map((n) => ({ mcp: 'lookup', args: { n } }));
    const { send } = rig(on('go', { parallel: calls, overlap: true }), { automation: true });
    expect((await send(['go'], { tools })).all('call')).toHaveLength(3);
  });

  test('a response that is never read does not hold up the next message', async () => {
    const { chats, request, send } = rig(looksUp, { automation: true });
    chats.send(request(['go'], { tools }));
    const next = request(['go', 'next'], { tools });
    await expect.poll(() => chats.turnsOf('chat')[0]?.isContinuedBy(next), { timeout: 20_000 }).toBe(true);
    expect((await send(['go', 'next'], { tools })).text).toContain('echo: next');
  });
});

test('a response that is never read still gets its verdicts, and ends', async () => {
  const { chats, request, directory } = rig(on('go', { run: 'touch made' }, { say: 'done' }));
  const ended = signal();
  chats.events.once('end', () => ended.fire());
  chats.send(request(['go']));
  await ended.fired;
  expect(existsSync(join(directory, 'made'))).toBe(true);
});

test("an edit that is allowed between two of a host's steps waits for the next, whose undo then sees it", async () => {
  const steps: Step[] = [{ say: 'First.' }, { gate: 'paused' }, { write: 'new.txt', content: 'x' }, { say: 'Done.' }];
  const { chats, request, send, sim, directory } = rig(on('go', ...steps));
  const client = { endsPauses: true };
  const allowed = signal();
  const decide: Policy['decide'] = async () => {
    allowed.fire();
    return { allow: true };
  };
  const response = chats.send(request(['go'], { client, policy: { ...allowAll, decide } }));
  await response.pause([]);
  sim.open('paused');
  await allowed.fired;
  // A whole turn of another chat, in the same agy, gives the edit its chance.
  await send(['meanwhile'], { id: 'other' });
  expect(existsSync(join(directory, 'new.txt'))).toBe(false);
  await send([['go', []]], { client });
  expect(existsSync(join(directory, 'new.txt'))).toBe(true);
});

test('the answer to a message that had to wait is a paragraph of its own', async () => {
  const { chats, request, send, sim } = rig(on('go', { mark: 'busy' }, { gate: 'on' }, { say: 'First.' }));
  const response = chats.send(request(['go']));
  await sim.marked('busy');
  await response.pause([]);
  const reply = send([['go', []], 'next'], { mode: 'plan' });
  sim.open('on');
  expect((await reply).text).toMatch(/^First\.\n\n+echo: next$/);
});

test("each model call reports the context's size", async () => {
  const { send } = rig(on('go', { run: 'true' }, { say: 'done' }));
  const [first, second] = (await send(['go'])).all('context');
  expect(second?.tokens).toBeGreaterThan(first?.tokens ?? Number.NaN);
});

test('other instructions alone cause no re-seed', async () => {
  const { send, sim } = rig();
  await send(['one'], { instructions: 'Be brief.' });
  await send([['one', 'echo: one'], 'two'], { instructions: 'Be long.' });
  expect(sim.prompts()[1]).toMatchObject({ text: 'two', remembered: 1 });
});

describe('a message in mid-turn', () => {
  const endless: Step = { run: 'echo late', waitMs: 0, until: 'go', waiting: 'Waiting.' };

  test.each(['default', 'plan'] as const)('in %s mode gets past an endless command, which lives on', async (mode) => {
    const { send, chats, sim } = rig(on('work', endless));
    await send(['work'], {}, (event) => isWaiting(event) && chats.turnsOf('chat')[0]?.makeRoomForMessage());
    const { text, all } = await send([['work', 'Waiting.'], 'next'], { mode });
    expect(text).toBe('echo: next');
    expect(sim.prompts()[1]).toMatchObject({ text: 'next', remembered: 1, mode });
    expect(chats.engine.jobs(all('end')[0]?.conversationId ?? '')).toMatchObject([{ title: 'echo late' }]);
  });

  test('that has to wait, and is then too large, fails the turn', async () => {
    const { send, chats } = rig(on('work', endless));
    await send(['work'], {}, (event) => isWaiting(event) && chats.turnsOf('chat')[0]?.makeRoomForMessage());
    const { last } = await send([['work', 'Waiting.'], 'x'.repeat(21 * 1024 * 1024)], { mode: 'plan' });
    expect(last).toMatchObject({ type: 'end', error: { kind: 'bad-input' } });
  });

  test('that Stop may have kept from agy is repaired by a re-seed', async () => {
    const { send, sim, chats } = rig(on('work', { say: 'Starting' }, { hang: true }));
    const lines: Line[] = [['work', 'Starting'], 'steer'];
    await send(['work'], {}, ({ type }) => type === 'text' && chats.turnsOf('chat')[0]?.makeRoomForMessage());
    const stop = new AbortController();
    const stopped = send(lines, { signal: stop.signal });
    await sim.until((record) => record.type === 'request' && JSON.stringify(record.params).includes('"steer"'));
    stop.abort();
    await stopped;
    await send([...lines, 'last']);
    expect(sim.prompts().at(-1)).toMatchObject({ remembered: 0, text: expect.stringMatching(/work.*steer\s+last$/s) });
  });
});

describe('what agy does between turns', () => {
  const timer = (...steps: Step[]) => on('remind', { schedule: 'wake', until: 'due', steps }, { say: 'Set.' });
  const first: Line = ['remind', 'Set.'];

  async function afterTimer(made: ReturnType<typeof rig>, more: Parameters<typeof made.send>[1] = {}) {
    const spoke = signal();
    await made.send(['remind'], { client: { onUnprompted: () => spoke.fire() }, ...more });
    made.sim.open('due');
    await spoke.fired;
    await made.sim.until((record) => record.type === 'idle' && record.fullyIdle);
  }

  test.each(['chat', undefined])('opens the next answer, marked, and counts as seen (id: %s)', async (id) => {
    const made = rig(timer({ say: 'Time is up.' }));
    await afterTimer(made, { id });
    const { text } = await made.send([first, 'next'], { id });
    expect(text).toMatch(/between turns.*Time is up\..*---\s+echo: next$/s);
    await made.send([first, ['next', text], 'last'], { id });
    expect(made.heard()).toEqual(['remind', 'next', 'last']);
  });

  test('can be collected at once, with no prompt to agy', async () => {
    const made = rig(timer({ say: 'Time is up.' }));
    await afterTimer(made);
    expect((await made.send([first], { sends: 'if-new' })).text).toContain('Time is up.');
    expect(made.heard()).toEqual(['remind']);
  });

  test("changes no file until a host's step has begun, whose undo then sees it", async () => {
    const { send, sim, directory } = rig(timer({ write: 'late.txt', content: 'x' }, { say: 'Written.' }));
    const allowed = signal();
    const decide: Policy['decide'] = async ({ action }) => {
      if (action.kind === 'edit') allowed.fire();
      return { allow: true };
    };
    const host = { client: { endsPauses: true }, policy: { ...allowAll, decide } };
    await send(['remind'], host);
    sim.open('due');
    await allowed.fired;
    // A whole turn of another chat, in the same agy, gives the edit its chance.
    await send(['meanwhile'], { id: 'other' });
    expect(existsSync(join(directory, 'late.txt'))).toBe(false);
    await send([first], { ...host, sends: 'if-new' });
    expect(existsSync(join(directory, 'late.txt'))).toBe(true);
  });

  test('is asked about again under a new message', async () => {
    const { send, sim, directory } = rig(timer({ write: 'late.txt', content: 'x' }, { say: 'Written.' }));
    const asked = signal();
    const decide: Policy['decide'] = async ({ action }) => {
      if (action.kind !== 'edit') return { allow: true };
      asked.fire();
      return new Promise(() => {});
    };
    await send(['remind'], { policy: { ...allowAll, decide } });
    sim.open('due');
    await asked.fired;
    expect((await send([first, 'next'])).text).toMatch(/\n\necho: next$/);
    expect(existsSync(join(directory, 'late.txt'))).toBe(true);
  });

  test('stays apart from the answer to a message that came before it was read', async () => {
    const made = rig(timer({ say: 'Time is up.' }));
    await afterTimer(made);
    await made.chats.send(made.request([first], { sends: 'if-new' })).pause([]);
    expect((await made.send([first, 'next'])).text).toMatch(/Time is up\.\n\necho: next$/);
  });

  test('stays out of a JSON answer', async () => {
    const made = rig(timer({ say: 'Time is up.' }));
    await afterTimer(made);
    const { text, thoughts } = await made.send([first, 'next'], { jsonSchema: { type: 'object' } });
    expect(thoughts).toContain('Time is up.');
    expect(text).not.toContain('Time is up.');
  });

  test("is judged by the chat's rules", async () => {
    const policy: Policy = {
      ...allowAll,
      decide: async ({ action }) =>
        action.kind === 'edit'
          ? { allow: false, by: 'rule', reason: 'edits are off', feedback: 'No.' }
          : { allow: true },
    };
    const made = rig(timer({ write: 'late.txt', content: 'x' }, { say: 'Tried.' }));
    await afterTimer(made, { policy });
    expect((await made.send([first, 'next'])).notices).toContain('Denied write_file (path: late.txt): edits are off.');
    expect(existsSync(join(made.directory, 'late.txt'))).toBe(false);
  });
});

test('a plan is part of the answer', async () => {
  const { send } = rig(
    on('plan', { artifact: 'implementation_plan.md', content: '1. Look.' }, { say: 'See the plan.' }),
  );
  expect((await send(['plan'])).text).toMatch(/implementation_plan\.md.*1\. Look\..*See the plan\.$/s);
});

test('a chat that is longer than one message is summarised whole', async () => {
  const { chats, request, sim } = rig(on('summary alone', { say: 'The summary.' }));
  const history = screen(Array.from({ length: 12 }, (_, n): Line => [`<${n}>${'x'.repeat(30_000)}`, 'ok']));
  const { summary } = await chats.compact(request([], { history }), { ask: 'Sum up.', waiting: [], notice() {} });
  expect(summary).toBe('The summary.');
  expect(sim.prompts().flatMap(({ text }) => text.match(/<\d+>x{30000}/g) ?? [])).toHaveLength(12);
  expect(new Set(sim.prompts().map(({ conversationId }) => conversationId)).size).toBe(1);
});

test('a step in a summary is denied before it runs', async () => {
  const { chats, request, directory } = rig(
    on('summary alone', { run: 'touch made', asks: false }, { say: 'The summary.' }),
  );
  await chats.compact(request([['one', '1']]), { ask: 'Sum up.', waiting: [], notice() {} });
  expect(existsSync(join(directory, 'made'))).toBe(false);
});

test('a summary is written elsewhere while the hooks of the project have not been allowed', async () => {
  const { chats, request, directory, sim } = rig(on('summary alone', { say: 'The summary.' }));
  mkdirSync(join(directory, '.agents'));
  writeFileSync(join(directory, '.agents', 'hooks.json'), JSON.stringify({ mine: { Stop: [{ command: 'true' }] } }));
  const { summary } = await chats.compact(request([['one', '1']]), { ask: 'Sum up.', waiting: [], notice() {} });
  expect(summary).toBe('The summary.');
  expect(sim.prompts()[0]?.cwd).not.toBe(directory);
});

test('a chat whose scratch folder is gone is told', async () => {
  const { send, sim } = rig({}, { workdirMode: 'scratch' });
  await send(['one']);
  rmSync(sim.prompts()[0]?.cwd ?? '', { recursive: true });
  expect((await send([['one', 'echo: one'], 'two'])).notices).toContain('scratch folder is gone');
});
