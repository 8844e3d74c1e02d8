// Jobs that can be of any size, each at a usual size and at ten times that.
import assert from 'node:assert/strict';
import { randomBytes, randomUUID } from 'node:crypto';
import { rmSync } from 'node:fs';
import { join } from 'node:path';
import type { LanguageModelV3CallOptions, LanguageModelV3Prompt } from '@ai-sdk/provider';
import { createSim, type Rule, type Sim, type Step } from '@opencode-agy/agy-sim';
import { Chats, readOptions } from '@opencode-agy/chat';
import { resolveAccount } from '@opencode-agy/engine';
import { SessionNotes } from '../../packages/opencode-adapter/src/adapter.ts';
import { browse } from '../../packages/opencode-adapter/src/tui/server/conversations.ts';
import { assistant, model, product, user } from './contenders.ts';
import { print, quantile, timed } from './report.ts';
import { writeSummaries, writeTranscript } from './state.ts';

type Work = () => Promise<unknown>;
type Call = Omit<LanguageModelV3CallOptions, 'prompt'>;
/** Gives the text of the answer, or the id of the tool call that interrupts it. */
type Ask = (prompt: LanguageModelV3Prompt, call?: Call) => Promise<string>;

interface Row {
  title: string;
  size: number;
  /** Sets the job up, and gives the work that is timed. */
  prepare(size: number, ask: Ask, sim: Sim): Work | Promise<Work>;
}

const runs = 3;
const playing = (when: string, ...steps: Step[]): Rule => ({ when, steps: [...steps, { say: 'done' }] });
const inSession = (id: string): Call => ({ headers: { 'x-opencode-session-id': id } });

const rows: Row[] = [
  {
    title: 'A new chat, after this many that ran a command and one that runs a server',
    size: 40,
    async prepare(size, ask, sim) {
      sim.script({ rules: [playing('serve', { run: 'sleep 600', daemon: true }), playing('run', { run: 'true' })] });
      await ask([user('serve')]);
      for (let chats = 0; chats < size; chats += 8)
        await Promise.all(Array.from({ length: 8 }, () => ask([user('run')])));
      return () => ask([user('run')]);
    },
  },
  {
    title: 'A later turn, in a chat with this many images of 200 kB',
    size: 100,
    async prepare(size, ask) {
      const image = () => ({ type: 'file', mediaType: 'image/png', data: randomBytes(200_000) }) as const;
      const prompt: LanguageModelV3Prompt = [];
      while (prompt.length < 2 * size) prompt.push({ role: 'user', content: [image()] }, assistant('Seen.'));
      return async () => {
        prompt.push(user('And now?'));
        prompt.push(assistant(await ask([...prompt], inSession('images'))));
      };
    },
  },
  {
    title: "The dialog's list of this many conversations",
    size: 5000,
    async prepare(size, _, { dir }) {
      const { options } = readOptions({ stateDir: join(dir, 'state') });
      const { agyDir } = resolveAccount(options, 'default');
      rmSync(agyDir, { recursive: true, force: true });
      const ids = Array.from({ length: size }, () => randomUUID());
      writeTranscript(agyDir, randomUUID(), 0);
      if (!(await writeSummaries(agyDir, ids))) for (const id of ids) writeTranscript(agyDir, id, 1);
      const adapter = { chats: new Chats(options), options, sessions: new SessionNotes() };
      return async () => assert((await browse(adapter)).length >= size);
    },
  },
  {
    title: 'A read of a path this many levels deep, which is refused',
    size: 4500,
    prepare: (size, ask, sim) => turnOf({ read: `${'a/'.repeat(size)}b` }, ask, sim),
  },
  {
    title: 'A write of this many kB',
    size: 800,
    prepare: (size, ask, sim) => turnOf({ write: 'big.txt', content: 'some text\n'.repeat(size * 100) }, ask, sim),
  },
  {
    title: 'The first page of a relayed result of this many kB',
    size: 1900,
    prepare: relayed,
  },
  {
    title: 'The same, past the limit of 20 MB at the larger size',
    size: 5000,
    prepare: relayed,
  },
];

export async function growth(): Promise<void> {
  print('\n| Growth (ms, medians) | size | time | longest stall | size | time | longest stall |');
  print('|---|--:|--:|--:|--:|--:|--:|');
  for (const row of rows) {
    const cells = [...(await measure(row, row.size)), ...(await measure(row, 10 * row.size))];
    print(`| ${row.title} | ${cells.map((cell) => Math.round(cell).toLocaleString('en')).join(' | ')} |`);
  }
}

async function measure({ prepare }: Row, size: number): Promise<number[]> {
  const sim = createSim({ record: false, persist: false });
  const provider = product(sim, { permissions: undefined, onPermission: () => true, tools: 'both', automation: true });
  const ask: Ask = async (prompt, call = {}) => {
    let text = '';
    for await (const part of (await provider(model).doStream({ prompt, ...call })).stream) {
      if (part.type === 'error') throw part.error;
      if (part.type === 'text-delta') text += part.delta;
      if (part.type === 'tool-call' && !part.providerExecuted) return part.toolCallId;
    }
    return text;
  };
  try {
    const work = await prepare(size, ask, sim);
    await work();
    const samples: { time: number; stall: number }[] = [];
    while (samples.length < runs) samples.push(await withStall(work));
    const median = (figure: 'time' | 'stall'): number =>
      quantile(
        samples.map((sample) => sample[figure]),
        0.5,
      );
    return [size, median('time'), median('stall')];
  } finally {
    await provider.close();
    // Now, because files take far longer to delete once they have reached the disk.
    for (const folder of [sim.dir, resolveAccount(readOptions({}).options, 'default').agyDir])
      rmSync(folder, { recursive: true, force: true, maxRetries: 5 });
  }
}

async function withStall(work: Work): Promise<{ time: number; stall: number }> {
  globalThis.gc?.();
  let [last, stall] = [performance.now(), 0];
  const note = (): void => {
    stall = Math.max(stall, performance.now() - last);
    last = performance.now();
  };
  const timer = setInterval(note, 1);
  const time = await timed(work).finally(() => clearInterval(timer));
  note();
  return { time, stall };
}

function turnOf(step: Step, ask: Ask, sim: Sim): Work {
  sim.script({ rules: [playing('', step)] });
  return () => {
    rmSync(join(sim.dir, 'big.txt'), { force: true });
    return ask([user('go')]);
  };
}

function relayed(kilobytes: number, ask: Ask, sim: Sim): Work {
  sim.script({ rules: [playing('', { mcp: 'big' })] });
  const call: Call = { tools: [{ type: 'function', name: 'big', inputSchema: { type: 'object' } }] };
  return async () => {
    const called = { toolCallId: await ask([user('go')], call), toolName: 'big' };
    const output = { type: 'text', value: called.toolCallId.padEnd(kilobytes * 1000, ' result') } as const;
    const round: LanguageModelV3Prompt = [
      { role: 'assistant', content: [{ type: 'tool-call', ...called, input: {} }] },
      { role: 'tool', content: [{ type: 'tool-result', ...called, output }] },
    ];
    assert.match(await ask([user('go'), ...round], call), /done/);
  };
}
