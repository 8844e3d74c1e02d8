import { mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Step } from '@opencode-agy/agy-sim';
import { spentToday, summarise, type TurnEnd } from '@opencode-agy/engine';
import { describe, expect, test, vi } from 'vitest';
import { type AgyOptions, Chats, readOptions } from '../src/index.ts';
import { allowAll, rig } from './rig.ts';

const flash = 'gemini-3.8-flash';
const price = { input: 0.75, output: 3.75, cache_read: 0.075 };
const call = (input: number, cached: number, output: number): Step => ({
  usage: { input, cached, output, thinking: 0 },
});
const look: Step = { tool: 'manage_task', input: { Action: 'list' } };
/** 30,000 × 0.75 + 40,000 × 0.075 + 2,000 × 3.75 millionths of a dollar. */
const twoCalls = [call(20_000, 0, 1000), look, call(10_000, 40_000, 1000), { say: 'done' }];
const twoCallsUsd = 0.033;

function onKey(steps: Step[], { dailyBudgetUsd, ...options }: AgyOptions & { dailyBudgetUsd?: number } = {}) {
  vi.stubEnv('COST_KEY', 'made-up-key');
  const accounts = { key: { auth: 'api-key' as const, apiKeyEnv: 'COST_KEY', dailyBudgetUsd } };
  const made = rig({ rules: [{ when: '', steps }] }, { accounts, models: { [flash]: { cost: price } }, ...options });
  const run = async (
    model = flash,
    {
      chats = made.chats,
      account = 'key',
      signal = undefined as AbortSignal | undefined,
      conversation = '' as string | undefined,
    } = {},
  ): Promise<TurnEnd> => {
    const task = {
      prompt: 'go',
      directory: made.directory,
      mode: 'default',
      author: 'user',
      conversation: conversation ? { id: conversation } : undefined,
    } as const;
    return (await chats.run({ ...task, route: { account, model, reason: 'test' }, policy: allowAll, signal })).end;
  };
  const today = async () => (await spentToday(made.chats.engine, 'key'))?.cost;
  return { ...made, run, today };
}

describe("a turn's cost", () => {
  test.each(['acp', 'headless'] as const)('is that of all its model calls, over %s', async (transport) => {
    expect((await onKey(twoCalls, { transport }).run()).cost).toEqual({ usd: twoCallsUsd, isIncomplete: false });
  });

  test.skipIf(!process.env.AGY_SHARED)('agrees with a recording, worked by hand', async () => {
    const replay = join(process.env.AGY_SHARED ?? '', 'agy/acp-captures/04-write-edit-read-1.5.13.jsonl');
    // 15,726 × 0.75 + 21,689 × 0.075 + 163 × 3.75 = 11,794.5 + 1,626.675 + 611.25
    expect((await onKey([{ replay }]).run()).cost?.usd).toBeCloseTo(0.014032425, 9);
  });

  test('is absent on a subscription', async () => {
    expect((await onKey(twoCalls).run(flash, { account: 'default' })).cost).toBeUndefined();
  });

  test('is unknown without a price, and priced in the stats once there is one', async () => {
    const { run, chats, today } = onKey(twoCalls, { models: {} });
    expect((await run()).cost).toEqual({ usd: undefined, isIncomplete: false });
    expect((await today())?.usd).toBeUndefined();
    const later = new Chats({ ...chats.options, models: { [flash]: { cost: price } } });
    expect((await summarise(later.engine)).total.cost?.usd).toBe(twoCallsUsd);
  });

  test("comes from the client's list, which a program without one finds later", async () => {
    const { run, chats } = onKey(twoCalls, { models: {} });
    chats.engine.prices.useList(async () => ({ [flash]: price }));
    expect((await run()).cost?.usd).toBe(twoCallsUsd);
    const { prices } = new Chats(chats.options).engine;
    await prices.load();
    expect(prices.of('key', `${flash}-low`)).toEqual(price);
  });

  test("takes the account's own price first", async () => {
    const models = { [flash]: { cost: price }, [`key/${flash}`]: { cost: { input: 1, output: 1 } } };
    expect((await onKey(twoCalls, { models }).run()).cost?.usd).toBe(0.072);
  });

  test("takes the rates of a long conversation when it has passed the list's threshold", async () => {
    const { run, chats } = onKey(twoCalls, { models: {} });
    chats.engine.prices.useList(async () => ({
      [flash]: { ...price, tiers: [{ above: 50_000, input: 2, output: 2 }] },
    }));
    expect((await run()).cost?.usd).toBe(0.144);
  });

  test.each<[string, Step[]]>([
    ['a failure', [call(20_000, 0, 10), look, { fail: 'Something broke.' }]],
    ['an answer after the prompt', [{ run: 'sleep 0.3', waitMs: 1, waiting: 'wait' }, { say: 'late' }]],
  ])('is incomplete after %s', async (_, steps) => {
    const { cost } = await onKey(steps).run();
    expect(cost?.isIncomplete).toBe(true);
    expect(cost?.usd).toBeGreaterThan(0);
  });

  test.each(['acp', 'headless'] as const)("has its subagents' calls, each once, over %s", async (transport) => {
    const free = call(0, 0, 0);
    const child = { subagent: 'look', steps: [...twoCalls.slice(0, -1), { sayResult: true }] };
    const { run, today } = onKey([free, child, free, { say: 'done' }], { transport });
    const first = await run();
    expect(first.cost).toEqual({ usd: expect.closeTo(twoCallsUsd, 3), isIncomplete: false });
    await run(flash, { conversation: first.conversationId });
    expect((await today())?.usd).toBeCloseTo(2 * twoCallsUsd, 3);
  });

  test('counts what was used before a Stop', async () => {
    const { run, sim, today } = onKey([call(20_000, 0, 10), look, { run: 'true' }, { mark: 'busy' }, { hang: true }]);
    const stop = new AbortController();
    const ended = run(flash, { signal: stop.signal });
    await sim.marked('busy');
    stop.abort();
    expect(await ended).toMatchObject({ outcome: 'cancelled', cost: { isIncomplete: true } });
    expect((await today())?.usd).toBeGreaterThanOrEqual(0.015);
  });
});

describe('a daily budget', () => {
  test('stops the next turn, also in another engine, and no other account', async () => {
    const { run, chats, sim } = onKey(twoCalls, { dailyBudgetUsd: 0.05 });
    await run();
    expect((await run()).outcome).toBe('done');
    const { error } = await run(flash, { chats: new Chats(chats.options) });
    expect(error).toMatchObject({ kind: 'limited', message: expect.stringContaining('"accounts.key.dailyBudgetUsd"') });
    expect(error?.message).toContain('$0.066 of its daily budget of $0.050');
    expect(sim.prompts()).toHaveLength(2);
    expect((await run(flash, { account: 'default' })).outcome).toBe('done');
  });

  test('stops the turns that were queued when it ran out', async () => {
    const { run, sim } = onKey(twoCalls, { dailyBudgetUsd: 0.01, limits: { interactive: { concurrency: 1 } } });
    await Promise.all([run(), run(), run()]);
    expect(sim.prompts()).toHaveLength(1);
  });

  test('counts a turn that cannot be logged, and stores it once that works', async () => {
    const { run, chats, today } = onKey(twoCalls, { dailyBudgetUsd: 0.01 });
    const log = join(chats.options.stateDir, 'requests');
    mkdirSync(chats.options.stateDir, { recursive: true });
    writeFileSync(log, 'in the way');
    await run();
    expect((await run()).error?.kind).toBe('limited');
    rmSync(log);
    await run();
    expect((await today())?.usd).toBe(twoCallsUsd);
    expect(readFileSync(join(log, readdirSync(log)[0] ?? ''), 'utf8')).toContain(`"costUsd":${twoCallsUsd}`);
  });

  test('starts again the next day', async () => {
    const { run, today } = onKey(twoCalls, { dailyBudgetUsd: 0.01 });
    await run();
    await today();
    vi.useFakeTimers({ toFake: ['Date'], now: new Date().setHours(24, 0, 1), shouldAdvanceTime: true });
    const { outcome } = await run().finally(() => vi.useRealTimers());
    expect(outcome).toBe('done');
  });

  test('refuses a model that has no price', async () => {
    const { run, sim } = onKey(twoCalls, { dailyBudgetUsd: 5, models: {} });
    expect((await run()).error?.message).toContain(`"models.${flash}.cost"`);
    expect(sim.prompts()).toEqual([]);
  });

  test.each([
    [{ accounts: { me: { auth: 'login', dailyBudgetUsd: 5 } } }, 'not for a subscription'],
    [{ accounts: { key: { auth: 'api-key', dailyBudgetUsd: -1 } } }, '"accounts.key.dailyBudgetUsd" must be'],
    [{ models: { x: { cost: { input: 1 } } } }, '"models.x.cost.output" must be a number of dollars'],
  ])('%j is refused', (options, words) => {
    expect(readOptions(options).problem?.message).toContain(words);
  });
});

describe('the stats of everything', () => {
  const sources = async (chats: Chats) => {
    const { bySource = [] } = await summarise(chats.engine, { all: true, account: 'key' });
    return Object.fromEntries(bySource.map(({ name, ...summary }) => [name, summary]));
  };

  test('count a logged turn once, and the same from its transcript when the log is gone', async () => {
    const { run, chats, today } = onKey(twoCalls);
    await run();
    await today();
    expect(Object.keys(await sources(chats))).toEqual(['requests']);
    rmSync(join(chats.options.stateDir, 'requests'), { recursive: true });
    expect((await sources(chats)).elsewhere?.cost?.usd).toBeCloseTo(twoCallsUsd, 9);
  });

  test("count a subagent once, and at the price of its parent's model when the log is gone", async () => {
    const { run, chats, today } = onKey([{ subagent: 'look', steps: twoCalls }, { say: 'done' }]);
    await run();
    await today();
    expect(Object.keys(await sources(chats))).toEqual(['requests']);
    rmSync(join(chats.options.stateDir, 'requests'), { recursive: true });
    expect((await sources(chats)).subagents?.cost?.usd).toBeGreaterThanOrEqual(twoCallsUsd);
  });
});
