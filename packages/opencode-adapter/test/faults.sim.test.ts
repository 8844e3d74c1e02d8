// FAULT_TURNS=10000 makes the long run, and FAULT_SEED another one.
import { existsSync, readdirSync } from 'node:fs';
import { setFlagsFromString } from 'node:v8';
import { runInNewContext } from 'node:vm';
import type { Step } from '@opencode-agy/agy-sim';
import fc from 'fast-check';
import { expect, test, vi } from 'vitest';
import { assistant, isAlive, rig, user } from './rig.ts';

const turns = Number(process.env.FAULT_TURNS ?? 320);
const seed = Number(process.env.FAULT_SEED ?? 1);
const chats = 16;

const faults: Record<string, { weight: number; steps(mine: Step): Step[] }> = {
  none: { weight: 140, steps: (mine) => [mine] },
  tool: { weight: 10, steps: (mine) => [{ run: 'true' }, mine] },
  junk: { weight: 12, steps: (mine) => [{ raw: '{"torn":' }, mine, { raw: 'panic: not really' }] },
  split: { weight: 8, steps: (mine) => [{ raw: '{"note":"日本語🙂"}', bytewise: true }, mine] },
  late: { weight: 10, steps: (mine) => [mine, { later: [{ wait: 5 }, mine, { run: 'true' }] }] },
  stop: { weight: 14, steps: (mine) => [mine, { hang: true }] },
  failure: { weight: 4, steps: (mine) => [mine, { fail: 'INVALID_ARGUMENT (code 400): no', split: true }] },
  crash: { weight: 1, steps: (mine) => [mine, { crash: 1 }] },
  hang: { weight: 1, steps: () => [{ hang: true }] },
};

setFlagsFromString('--expose-gc');
const collectGarbage = runInNewContext('gc');
const heapMb = () => {
  collectGarbage();
  return process.memoryUsage().heapUsed / 1e6;
};
const descriptors = () => (existsSync('/proc/self/fd') ? readdirSync('/proc/self/fd').length : 0);

test(`${turns} turns over ${chats} chats, with faults`, { timeout: 120_000 + turns * 300 }, async () => {
  // The breaker would rightly refuse most of a run like this.
  vi.stubEnv('AGY_GUARD_BREAKER_THRESHOLD', '0');
  const rules = Object.entries(faults).flatMap(([name, { steps }]) =>
    Array.from({ length: chats }, (_, chat) => ({
      when: `${name} in ${chat}.`,
      steps: steps({ say: ['<chat ', `${chat}日>`] }),
    })),
  );
  const { send, sim, provider } = rig(
    { rules },
    { idleTimeoutMs: 4000, permissions: 'allow', limits: { interactive: { maxPerWindow: 0, concurrency: chats } } },
  );
  const weighted = fc.oneof(
    ...Object.entries(faults).map(([name, { weight }]) => ({ weight, arbitrary: fc.constant(name) })),
  );
  const plan = fc.sample(weighted, { seed, numRuns: turns });
  const outcomes: Record<string, number> = {};
  const unsent = new Set<number>();
  await send('warm up');
  await provider.close();
  const before = { descriptors: descriptors(), heap: 0 };

  let next = 0;
  const runChat = async (chat: number) => {
    let history: Parameters<typeof send>[0] = [];
    for (let session = 0; next < turns; ) {
      const turn = next++;
      if (turn === Math.floor(turns / 4)) before.heap = heapMb();
      if (history.length > 60) [history, session] = [[], session + 1];
      const stop = new AbortController();
      history = [...history, user(`#${turn}# ${plan[turn]} in ${chat}.`)] as never;
      const reply = await send(history, {
        session: `${chat}-${session}`,
        abortSignal: stop.signal,
        onText: () => plan[turn] === 'stop' && stop.abort(),
      });
      expect([...reply.text.matchAll(/<chat (\d+)日/g)].filter((match) => Number(match[1]) !== chat)).toEqual([]);
      expect(reply.text).not.toContain('\uFFFD');
      if (reply.error) unsent.add(turn);
      else history = [...history, assistant(reply.text)] as never;
      const outcome = reply.error?.kind ?? reply.finish?.finishReason.raw ?? '';
      outcomes[outcome] = (outcomes[outcome] ?? 0) + 1;
    }
  };
  await Promise.all(Array.from({ length: chats }, (_, chat) => runChat(chat)));
  await provider.close();
  // Before the simulator's record is read into this process.
  const heapGrowthMb = heapMb() - before.heap;

  const deliveries = sim
    .prompts()
    .flatMap(({ text, conversationId }) => (text.match(/#\d+#/g) ?? []).map((mark) => `${conversationId} ${mark}`));
  const asNew = sim.prompts().flatMap(({ text }) => text.split('</chat_history>').at(-1)?.match(/#\d+#/g) ?? []);
  const repeated = asNew.filter(
    (mark, place) => asNew.indexOf(mark) !== place && !unsent.has(Number(mark.slice(1, -1))),
  );
  const processes = sim.starts('acp').map(({ pid }) => pid);
  console.log(JSON.stringify({ turns, seed, outcomes, processes: processes.length, heapGrowthMb }));
  expect([new Set(deliveries).size, repeated]).toEqual([deliveries.length, []]);
  expect(outcomes.done).toBeGreaterThan(turns * 0.8);
  expect(processes.filter(isAlive)).toEqual([]);
  await vi.waitFor(() => expect(descriptors()).toBeLessThanOrEqual(before.descriptors), 5000);
  expect(heapGrowthMb).toBeLessThan(10);
});
