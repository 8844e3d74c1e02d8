// FAULT_TURNS=10000 makes the long run, and FAULT_SEED another one.
import { existsSync, readdirSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { setFlagsFromString } from 'node:v8';
import { runInNewContext } from 'node:vm';
import type { LanguageModelV3Message } from '@ai-sdk/provider';
import type { SimRecord, Step } from '@opencode-agy/agy-sim';
import fc from 'fast-check';
import { expect, test, vi } from 'vitest';
import { skipSilences } from './faults-clock.ts';
import { assistant, isAlive, rig, user } from './rig.ts';
import { storedByAgy } from './stored-by-agy.ts';

const turns = Number(process.env.FAULT_TURNS ?? 200);
const seed = Number(process.env.FAULT_SEED ?? 1);
const chats = 16;

type Say = (word: 'first' | 'last' | 'late') => Step;
const slow = { run: 'sleep 0.1', waitMs: 0 };

/** Weights are in thousandths. The last word of a whole answer is `last`. */
const faults = {
  none: { weight: 660, steps: (say) => [say('last')] },
  tool: { weight: 40, steps: (say) => [{ run: 'true' }, say('last')] },
  junk: { weight: 40, steps: (say) => [{ raw: '{"torn":' }, say('last'), { raw: 'panic: not really' }] },
  split: { weight: 30, steps: (say) => [{ raw: '{"note":"日本語🙂"}', bytewise: true }, say('last')] },
  background: { weight: 30, steps: (say) => [say('first'), slow, say('last')] },
  subagent: { weight: 15, steps: (say) => [{ subagent: 'Look', steps: [{ run: 'true' }] }, say('last')] },
  detached: { weight: 15, steps: (say) => [{ subagent: 'Look', steps: [{ wait: 50 }], detached: true }, say('last')] },
  timer: { weight: 25, steps: (say) => [{ schedule: 'Wake', afterMs: 60, steps: [say('late')] }, say('last')] },
  late: { weight: 35, steps: (say) => [say('last'), { later: [{ wait: 5 }, say('late'), { run: 'true' }] }] },
  stop: { weight: 60, steps: (say) => [say('first'), { hang: true }] },
  'stop in the background': { weight: 10, steps: (say) => [say('first'), { run: 'sleep 60', waitMs: 0 }] },
  failure: { weight: 30, steps: (say) => [say('first'), { fail: 'INVALID_ARGUMENT (code 400): no', split: true }] },
  crash: { weight: 3, steps: (say) => [say('first'), { crash: 1 }] },
  hang: { weight: 2, steps: (say) => [say('first'), { hang: true }] },
  kill: { weight: 3, steps: (say) => [say('last')] },
  freeze: { weight: 2, steps: (say) => [say('last')] },
} satisfies Record<string, { weight: number; steps(say: Say): Step[] }>;
type Fault = keyof typeof faults;
const names = Object.keys(faults) as Fault[];

const rules = names.flatMap((name) =>
  Array.from({ length: chats }, (_, chat) => ({
    when: `# ${name} in ${chat}.`,
    steps: faults[name].steps((word) => ({ say: [`<${word} `, `${chat}日>`] })),
  })),
);

/** By weight, and each at least once, however short the run. */
function planFaults(): Fault[] {
  const weighted = fc.oneof(...names.map((name) => ({ weight: faults[name].weight, arbitrary: fc.constant(name) })));
  const plan = fc.sample(weighted, { seed, numRuns: turns });
  for (const [place, name] of names.entries()) plan[Math.floor((place * turns * 0.9) / names.length)] = name;
  return plan;
}

setFlagsFromString('--expose-gc');
const collectGarbage = runInNewContext('gc');
const heapMb = () => {
  collectGarbage();
  return process.memoryUsage().heapUsed / 1e6;
};
const descriptors = () => (existsSync('/proc/self/fd') ? readdirSync('/proc/self/fd').length : 0);
const marksIn = (text: string): number[] => [...text.matchAll(/#(\d+)#/g)].map(([, turn]) => Number(turn));
const count = (values: string[]) =>
  Object.fromEntries([...new Set(values)].map((value) => [value, values.filter((other) => other === value).length]));

interface Played {
  turn: number;
  fault: Fault;
  chat: number;
  session: string;
  outcome: string;
  error?: string;
  conversation?: unknown;
  /** Who said what in the answer, such as `last 3`. */
  words: string[];
  wasRestarted: boolean;
  /** Also before the message was sent. */
  wasRetried: boolean;
  /** For whoever reads a failure. */
  reasoning: string;
}

test(`${turns} turns over ${chats} chats, with faults`, { timeout: 120_000 + turns * 300 }, async () => {
  const clock = skipSilences();
  const limits = { interactive: { maxPerWindow: 0, concurrency: chats } };
  const { send, sim, provider } = rig({ rules }, { limits, onPermission: () => true });
  const plan = planFaults();
  const played: Played[] = [];
  const underWay = new Map<number, number>();
  await send('warm up');
  await provider.close();
  const before = { descriptors: descriptors(), heap: 0 };
  let next = 0;
  /** No turn starts during a hang, or agy would never fall silent. */
  let silence: Promise<void> | undefined;

  async function playTurn(chat: number, session: string, history: LanguageModelV3Message[]): Promise<void> {
    const turn = next++;
    const fault = plan[turn] ?? 'none';
    if (turn === Math.floor(turns / 4)) before.heap = heapMb();
    if (fault === 'kill') void clock.strike(fault);
    if (fault === 'freeze') silence = clock.strike(fault);
    const stop = new AbortController();
    const onText = (text: string): void => {
      if (!text.includes('<first')) return;
      if (fault === 'stop') stop.abort();
      if (fault === 'stop in the background') setTimeout(() => stop.abort(), 100);
      if (fault === 'hang') silence = clock.noteHang();
    };
    history.push(user(`#${turn}# ${fault} in ${chat}.`));
    underWay.set(turn, performance.now());
    const { text, reasoning, error, finish } = await send([...history], { session, abortSignal: stop.signal, onText });
    underWay.delete(turn);
    if (!error) history.push(assistant(text));
    played.push({
      ...{ turn, fault, chat, session, error: error?.message },
      outcome: error?.kind ?? finish?.finishReason.raw ?? '',
      conversation: finish?.providerMetadata?.agy?.conversationId,
      words: [...text.matchAll(/<(\w+ \d+)日>/g)].map(([, words = '']) => words),
      reasoning: reasoning.slice(-600),
      wasRestarted: reasoning.includes('Restarting it'),
      wasRetried: /Restarting it|trying again/.test(reasoning),
    });
  }

  async function playChat(chat: number): Promise<void> {
    for (let session = 0; next < turns; session++) {
      const history: LanguageModelV3Message[] = [];
      for (await silence; next < turns && history.length < 60; await silence)
        await playTurn(chat, `${chat}-${session}`, history);
    }
  }

  let isOver = false;
  const playing = Promise.all(Array.from({ length: chats }, (_, chat) => playChat(chat))).finally(() => {
    isOver = true;
  });
  const hung = () =>
    [...underWay].flatMap(([turn, at]) => (performance.now() - at > 90_000 ? `${turn} ${plan[turn]}` : []));
  while (!isOver && hung().length === 0) await Promise.race([playing, sleep(1000)]);
  expect(hung(), 'hung').toEqual([]);
  await provider.close();
  // Before the simulator's record is read into this process.
  const heapGrowthMb = heapMb() - before.heap;

  const conversations = new Set<unknown>(sim.prompts().map(({ conversationId }) => conversationId));
  const heard = new Map([...conversations].map((id) => [id, marksIn(storedByAgy(id).prompts.join())]));
  const byTurn = played.sort((a, b) => a.turn - b.turn);
  const done = played.filter(({ outcome }) => outcome === 'done');
  const processes = sim.starts('acp').map(({ pid }) => pid);
  const outcomes = count(played.map(({ outcome }) => outcome));
  const restarted = played.filter(({ wasRestarted }) => wasRestarted).length;
  const planted = count(plan);
  console.log(JSON.stringify({ turns, seed, planted, outcomes, restarted, processes: processes.length, heapGrowthMb }));

  const shownUpTo = ({ turn, session }: Played) =>
    played.filter((other) => other.session === session && other.turn <= turn);
  const lacksMessage = (one: Played) => shownUpTo(one).some(({ turn }) => !heard.get(one.conversation)?.includes(turn));
  expect.soft(done.filter(lacksMessage).slice(0, 3), 'lost messages').toEqual([]);
  const isCutShort = ({ chat, words, wasRestarted }: Played) => !wasRestarted && !words.includes(`last ${chat}`);
  expect.soft(done.filter(isCutShort).slice(0, 3), 'lost answers').toEqual([]);

  const hasTwice = (values: unknown[]) => new Set(values).size < values.length;
  expect.soft([...heard.values()].filter(hasTwice), 'doubled messages').toEqual([]);
  const answersTwice = ({ words }: Played) => hasTwice(words.filter((word) => word.startsWith('first')));
  expect.soft(played.filter(answersTwice).slice(0, 3), 'doubled answers').toEqual([]);

  const isMixed = (marks: number[]) => new Set(marks.map((turn) => byTurn[turn]?.session)).size > 1;
  expect.soft([...heard.values()].filter(isMixed), 'crossed messages').toEqual([]);
  const showsOthers = ({ chat, words }: Played) => words.some((word) => !word.endsWith(` ${chat}`));
  expect.soft(played.filter(showsOthers).slice(0, 3), 'crossed answers').toEqual([]);

  const isRefused = ({ fault, outcome }: Played) => fault === 'failure' && outcome === 'failed';
  const isStruckTwice = ({ outcome, wasRetried }: Played) => wasRetried && ['crash', 'timeout'].includes(outcome);
  const failsUnprovoked = (one: Played) => one.error !== undefined && !isRefused(one) && !isStruckTwice(one);
  expect.soft(played.filter(failsUnprovoked).slice(0, 3), 'locked out, or failed with no second try').toEqual([]);

  expect.soft(processes.filter(isAlive), 'processes left').toEqual([]);
  expect.soft(heapGrowthMb, 'growth of the heap').toBeLessThan(10);
  await vi.waitFor(() => expect(descriptors(), 'open files').toBeLessThanOrEqual(before.descriptors), 5000);
});

test.each<[string, Step]>([
  ['the model', { hang: true }],
  ['a command', { run: 'sleep 60', waitMs: 0 }],
  ['a subagent', { subagent: 'Look', steps: [{ hang: true }] }],
])('three chats go on when agy freezes as they wait for %s', async (_, step) => {
  const clock = skipSilences();
  const { send, sim } = rig(
    { rules: [{ when: 'work', steps: [{ say: 'On it.' }, step], times: 3 }] },
    { onPermission: () => true },
  );
  const replies = Promise.all(['a', 'b', 'c'].map((session) => send('work', { session })));
  const isWaiting = ({ type }: SimRecord) => type === ('hang' in step ? 'prompt' : 'run' in step ? 'idle' : 'subagent');
  await sim.until(() => sim.received().filter(isWaiting).length >= 3);
  await clock.strike('freeze');
  for (const { reasoning, error } of await replies) {
    expect(reasoning).toContain('Restarting it');
    expect(error).toBeUndefined();
  }
});
