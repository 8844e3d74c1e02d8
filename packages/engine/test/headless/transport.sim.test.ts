import { expect, test } from 'vitest';
import { gather, isAlive, openRig } from './rig.ts';

const patiently = { timeout: 20_000 };

test.each([
  { version: '1.3.2', automation: true, expected: { outcome: 'done' } },
  { version: '1.3.2', automation: false, expected: { error: { kind: 'outdated' } } },
  { version: '1.1.14', automation: true, expected: { error: { kind: 'outdated' } } },
])('"auto" on agy $version with automation $automation', async ({ version, automation, expected }) => {
  expect(await openRig({ version }, { transport: 'auto', automation }).ask('hi')).toMatchObject(expected);
});

test("turns agy's auto mode off, and passes the project and the sandbox", async () => {
  const { ask, sim } = openRig({ version: '1.5.18' });
  await ask('hi', { project: 'shop', sandbox: true });
  expect(sim.prompts()[0]?.mode).toBe('default');
  const args = sim.starts('headless')[0]?.argv.join(' ');
  expect(args).toContain('--project shop');
  expect(args).toContain('--sandbox');
});

test('keeps at most 16 processes: an idle one leaves for a new one, and a busy one never', async () => {
  const { start, ask, sim } = openRig({ rules: [{ when: 'hold', steps: [{ gate: 'all' }, { say: 'ok' }] }] });
  await ask('idle');
  const busy = Array.from({ length: 16 }, () => gather(start('hold')));
  await expect.poll(() => sim.prompts().length, { timeout: 50_000 }).toBe(17);
  await expect.poll(() => isAlive(sim.prompts()[0]?.pid ?? 0), patiently).toBe(false);
  expect((await ask('one more')).error?.kind).toBe('limited');
  sim.open('all');
  expect((await Promise.all(busy)).map(({ text }) => text)).toEqual(Array(16).fill('ok\n'));
});

test('keepWarmMs 0 gives each turn a new process in the same conversation', async () => {
  const { ask, sim } = openRig({}, { keepWarmMs: 0 });
  const { id } = await ask('one');
  await ask('two', { id });
  expect(sim.prompts()[1]).toMatchObject({ conversationId: id, remembered: 1 });
  expect(sim.starts('headless')).toHaveLength(2);
});

test('an idle process stays for as long as its command runs', async () => {
  const { play, engine, sim } = openRig({}, { keepWarmMs: 0 });
  await play([{ run: 'sleep 600 >/dev/null 2>&1 & echo $!' }, { say: 'Serving.' }], { skipPermissions: true });
  expect(engine.isWarm('default')).toBe(true);
  process.kill(Number(/(\d+)\s*$/.exec(sim.received('tool')[0]?.result ?? '')?.[1]));
  await expect.poll(() => engine.isWarm('default'), patiently).toBe(false);
});

test('instructions are sent once, again when they change, and withdrawn when they go', async () => {
  const { ask, sim } = openRig({}, { keepWarmMs: 0 });
  const { id } = await ask('one', { instructions: 'Use tabs.' });
  await ask('two', { id, instructions: 'Use tabs.' });
  await ask('three', { id, instructions: 'Use spaces.' });
  await ask('four', { id });
  expect(sim.prompts().map(({ text }) => text)).toEqual([
    expect.stringMatching(/Use tabs\..*\n\none$/s),
    'two',
    expect.stringMatching(/Use spaces\..*\n\nthree$/s),
    expect.stringMatching(/no longer apply\.\n\nfour$/),
  ]);
});

test('a JSON answer is the structured output, and a schema that agy refuses is asked for in words', async () => {
  const { play, sim } = openRig();
  const object = await play([{ json: { count: 3 } }], { jsonSchema: { type: 'object' } });
  expect(object).toMatchObject({ text: '{"count":3}', steps: [], notices: [] });
  const list = await play([{ say: '[1]' }], { jsonSchema: { type: 'array' } });
  expect(list).toMatchObject({ text: '[1]\n', notices: [] });
  expect(sim.prompts()[1]?.text).toContain('{"type":"array"}');
});

test('shows a preview of each response, and its duration', async () => {
  const { progress } = await openRig().play([{ say: 'word '.repeat(30) }]);
  expect(progress).toEqual([
    `▸ response: ${'word '.repeat(12).trimEnd()}…`,
    expect.stringMatching(/^● response \(\d+\.\ds\)$/),
  ]);
});

test('reads a line of 20 MB, and fails the turn at one of over 32 MB', async () => {
  const { play } = openRig();
  const line = (megabytes: number) => [
    { raw: 'x'.repeat(1024), repeat: megabytes * 1024, newline: false },
    { raw: '' },
  ];
  expect((await play([...line(20), { say: 'ok' }])).text).toBe('ok\n');
  expect((await play([...line(33), { say: 'ok' }])).error).toMatchObject({ kind: 'protocol' });
});
