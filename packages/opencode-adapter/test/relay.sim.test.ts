import { chmodSync, readdirSync, readFileSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Scenario } from '@opencode-agy/agy-sim';
import type { AgyOptions } from '@opencode-agy/chat';
import { generateText, jsonSchema, stepCountIs, type ToolSet, tool } from 'ai';
import { expect, test, vi } from 'vitest';
import { always, once, rig } from './rig.ts';

const anyInput = jsonSchema<Record<string, unknown>>({ type: 'object' });
const toolOf = (execute: (input: Record<string, unknown>) => unknown, description = 'A tool') =>
  tool({ description, inputSchema: anyInput, execute: async (input) => execute(input) });

function relayRig(scenario: Scenario, options: AgyOptions = {}) {
  const made = rig(scenario, { tools: 'both', automation: true, ...options });
  const run = (tools: ToolSet, more = {}) =>
    generateText({ model: made.provider('default'), prompt: 'go', tools, stopWhen: stepCountIs(50), ...more });
  return { ...made, run };
}

test("a caller's tools run once each, in parallel and in rounds, with failures, and usage counts once", async () => {
  const calls = [1, 2, 2].map((n) => ({ mcp: 'double', args: { n } }));
  const { run, texts, sim } = relayRig(
    always({ parallel: calls, overlap: true }, { mcp: 'broken' }, { mcp: 'double', args: { n: 2 } }, { say: 'done' }),
  );
  const double = vi.fn(({ n }) => n * 2);
  const result = await run({ double: toolOf(double), broken: toolOf(() => Promise.reject(new Error('no luck'))) });
  const results = sim.received('tool').map(({ result, failed }) => `${result} ${failed}`);
  expect(results.slice(0, 3).sort()).toEqual(['2 false', '4 false', '4 false']);
  expect(results.slice(3)).toEqual(['no luck true', '4 false']);
  expect(result.text).toBe('done');
  expect(double).toHaveBeenCalledTimes(4);
  expect(texts()).toEqual(['go']);
  expect(result.steps.map(({ toolCalls }) => toolCalls.length)).toEqual([3, 1, 1, 0]);
  expect(result.totalUsage.totalTokens).toBe(result.usage.totalTokens);
});

test("a large result reaches the model whole, in pages that are under agy's cut", async () => {
  const nextPage = { mcp: 'get_result', args: { id: '{{with id "(\\w+)"}}', page: '#{{and page (\\d+)}}' } };
  const { run, sim } = relayRig(always({ mcp: 'big' }, { while: 'For the rest', steps: [nextPage] }, { say: 'done' }));
  const big = Array.from({ length: 9000 }, (_, n) => `行${n}`).join();
  await run({ big: toolOf(() => big) });
  expect(
    sim
      .received('tool')
      .map(({ result }) => result.replace(/\n\[Page .*\]$/, ''))
      .join(''),
  ).toBe(big);
});

test.each([
  [
    'waits for it',
    [{ while: 'still running', steps: [{ mcp: 'get_result', args: { id: 'r1' } }] }, { sayResult: true } as const],
  ],
  ['ends its turn', [{ say: 'I give up. ' }]],
])('a slow tool runs once and its result arrives when the model %s', async (_, then) => {
  const { run, sim } = relayRig(once({ mcp: 'slow' }, { mark: 'told' }, ...then), { toolWaitMs: 50 });
  const slow = vi.fn(() => sim.marked('told').then(() => 'at last'));
  expect((await run({ slow: toolOf(slow) })).text).toContain('at last');
  expect(slow).toHaveBeenCalledOnce();
});

test('when agy dies while a tool runs, the next agy gets the result of that same run', async () => {
  const { run, sim } = relayRig({});
  const deploy = vi.fn(async () => {
    process.kill(sim.starts('acp')[0]?.pid ?? Number.NaN, 'SIGKILL');
    await sim.until((record) => record.type === 'prompt' && record.text !== 'go');
    return 'deployed';
  });
  sim.script({
    rules: [
      { when: '', steps: [{ mcp: 'deploy' }, { sayResult: true }], times: 1 },
      { when: 'interrupted', steps: [{ say: 'Waiting. ' }] },
    ],
  });
  expect((await run({ deploy: toolOf(deploy) })).text).toContain('deployed');
  expect(deploy).toHaveBeenCalledOnce();
});

test.each(['Stop', 'never comes back'])("agy's turn is cancelled when the caller gives a %s", async (how) => {
  const { run, sim } = relayRig(always({ mcp: 'wait' }), { idleTimeoutMs: how === 'Stop' ? undefined : 3000 });
  const stop = new AbortController();
  const { toolCalls } = await run({ wait: tool({ inputSchema: anyInput }) }, { abortSignal: stop.signal });
  if (how === 'Stop') stop.abort();
  expect(toolCalls).toHaveLength(1);
  await sim.until((record) => record.type === 'request' && record.method === 'session/cancel');
});

test('a tool list that changes applies in the same conversation, and tools past the budget are named and still work', async () => {
  const lookUp = (args: object) => ({ mcp: 'more_tools', args: { name: 'huge', ...args } });
  const { run, sim } = relayRig({
    rules: [{ when: 'more', steps: [lookUp({}), lookUp({ arguments: '{"n":1}' }), { sayResult: true }] }],
  });
  const { response } = await run({ first: toolOf(() => '') });
  const messages = [{ role: 'user', content: 'go' }, ...response.messages, { role: 'user', content: 'more' }];
  const { steps, text } = await run(
    { second: toolOf(() => ''), huge: toolOf(({ n }) => `got ${n}`, 'x'.repeat(60_000)) },
    { prompt: undefined, messages },
  );
  expect(sim.prompts()[1]).toMatchObject({
    text: 'more',
    remembered: 1,
    mcpTools: ['get_result', 'second', 'more_tools'],
  });
  expect(text).toBe('got 1');
  expect(JSON.stringify(steps[0]?.warnings)).toMatch(/do not fit.*: huge\./);
});

test('a result of 50 MB is refused, with the limit', async () => {
  const { run } = relayRig(always({ mcp: 'dump' }, { sayResult: true }));
  const { text } = await run({ dump: toolOf(() => 'x'.repeat(50 * 1024 * 1024)) });
  expect(text).toContain('its result is 50.0 MB, and the limit is 20 MB');
});

test('chats with and without tools share one plain process, which is given no secret', async () => {
  const { run, sim } = relayRig({});
  await run({ one: toolOf(() => '') });
  await run({}, { prompt: 'another chat' });
  expect(sim.starts('acp').map(({ argv }) => argv.includes('--process-per-session'))).toEqual([false]);
  const opened = sim.received('request').find(({ method }) => method === 'session/new');
  const [server] = opened?.params.mcpServers as [{ args: string[] }];
  const [key = ''] = /[0-9a-f]{64}/.exec(readFileSync(server.args.at(-1) ?? '', 'utf8')) ?? [];
  expect(JSON.stringify([opened, sim.starts('acp')])).not.toContain(key);
});

/** Puts a script in front of the simulator, which changes what agy is given. */
function tamper({ sim }: ReturnType<typeof relayRig>, script: string) {
  symlinkSync(new URL('../../agy-sim/dist/agy.cjs', import.meta.url), join(sim.dir, 'real'));
  rmSync(sim.binary);
  writeFileSync(sim.binary, `#!/bin/sh\nreal="${join(sim.dir, 'real')}"\n${script}\n`);
  chmodSync(sim.binary, 0o755);
}

test('nothing is sent to an agy that has not loaded the lean agent', async () => {
  const made = relayRig({}, { tools: 'opencode' });
  tamper(made, 'rm -rf .agents; exec "$real" "$@"');
  await expect(made.run({ one: toolOf(() => '') })).rejects.toThrow(/default agent.*its log says so/);
  expect(made.texts()).toEqual([]);
});

test('an agy that answers without having loaded the tools is stopped', async () => {
  const made = relayRig({}, { tools: 'opencode' });
  tamper(made, 'sed -u "s,client.bash,nowhere," | "$real" "$@"');
  await expect(made.run({ one: toolOf(() => '') })).rejects.toThrow(/did not load the tools/);
});

test('a silent fall-back is stopped at its first own tool, which is not even in the project', async () => {
  const made = relayRig(always({ run: 'touch harm' }), { tools: 'opencode', permissions: 'allow' });
  tamper(made, '[ "$1" = acp ] && exec "$real" acp; exec "$real" "$@"');
  await expect(made.run({ one: toolOf(() => '') })).rejects.toThrow(/default agent.*called run_command/);
  expect(made.sim.received('tool').filter(({ failed }) => !failed)).toEqual([]);
  expect(readdirSync(made.directory)).toEqual([]);
  expect(made.sim.prompts()[0]?.cwd).not.toBe(made.directory);
});

test('the lean agent, which reads no files, gets a long message whole in several prompts, and answers once', async () => {
  const { run, texts } = relayRig({ rules: [{ when: 'the end', steps: [{ say: 'Read.' }] }] }, { tools: 'opencode' });
  const middle = 'é😀'.repeat(70_000);
  const { text } = await run({ one: toolOf(() => '') }, { prompt: `${middle}\nthe end` });
  expect(
    texts()
      .join('')
      .replace(/[^é😀]/gu, ''),
  ).toBe(middle);
  expect(Math.max(...texts().map((prompt) => Buffer.byteLength(prompt)))).toBeLessThan(180_000);
  expect(text).toBe('Read.');
});

test('if agy dies between those prompts, a new conversation gets them all', async () => {
  const rules = [{ when: 'the start', steps: [{ crash: 1 }], times: 1 }];
  const { run, sim } = relayRig({ rules }, { tools: 'opencode' });
  await run({ one: toolOf(() => '') }, { prompt: `the start\n${'é'.repeat(150_000)}` });
  const last = sim.prompts().filter(({ conversationId }) => conversationId === sim.prompts().at(-1)?.conversationId);
  expect(last.map(({ text }) => text.replace(/[^é]/g, '')).join('')).toHaveLength(150_000);
});

test('the lean agent is sent nothing of a message that no model could hold', async () => {
  const { run, texts } = relayRig({}, { tools: 'opencode' });
  await expect(run({ one: toolOf(() => '') }, { prompt: 'h'.repeat(5_000_000) })).rejects.toThrow('the limit is 4 MB');
  expect(texts()).toEqual([]);
});
