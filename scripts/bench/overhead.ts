import { randomBytes } from 'node:crypto';
import type { LanguageModelV3Prompt } from '@ai-sdk/provider';
import type { Scenario, Step } from '@opencode-agy/agy-sim';
import {
  assistant,
  type Client,
  everyone,
  model,
  type Name,
  product,
  type Send,
  user,
  withClients,
} from './contenders.ts';
import { interleave, report, type Samples, timed } from './report.ts';

const warm: Name[] = ['ours', 'floor', 'rival, persistSession'];
const playing = (...steps: Step[]): Scenario => ({ asks: 'nothing', rules: [{ when: '', steps }] });

/** A chat of this many messages, 10 kB each on average, a tenth of the bytes the user's. */
export const longChat = (messages: number): LanguageModelV3Prompt =>
  Array.from({ length: messages }, (_, place) =>
    place % 2 ? assistant(randomBytes(9000).toString('hex')) : user(randomBytes(1000).toString('hex')),
  );

/** What a turn costs when agy takes no time at all. */
export async function turns(): Promise<void> {
  report('A later turn, first text', await laterTurns(warm, 0, 300));
  report('The same beside the contenders that restart agy', await laterTurns(everyone, 0, 25));
  report('At 1,000 messages and 10 MB', await laterTurns(warm, 1000, 100));
  report('At 10,000 messages and 100 MB', await laterTurns(warm, 10_000, 20));
}

export async function chats(): Promise<void> {
  await withClients(warm, {}, async (clients) => {
    const sixteen = (client: Client): (() => Promise<number[]>) => {
      const chats = Array.from({ length: 16 }, () => growing(client.chat(), []));
      return () => Promise.all(chats.map((next) => next()));
    };
    for (const [, , sim] of clients) sim.script({ record: true });
    report(
      '16 chats at once, first text',
      await interleave(30, Object.fromEntries(clients.map(([name, client]) => [name, sixteen(client)]))),
    );
    report(
      '16 chats at once',
      Object.fromEntries(clients.map(([name, , sim]) => [name, [sim.starts('acp').length]])),
      'agy processes',
    );
  });

  const stops = await measure(warm, playing({ say: 'Starting' }, { wait: 500 }), 10, (client) => async () => {
    const { firstText, total } = await client.chat()([user('go')], { stop: true });
    return total - firstText;
  });
  report('From Stop to the end of the stream, with 500 ms of the turn to go', stops);
}

export async function streams(): Promise<void> {
  const loads: [string, Scenario][] = [
    ['100,000 small chunks', playing({ say: 'a word ', repeat: 100_000 })],
    ['One 20 MB answer, in chunks of 4 kB', playing({ say: randomBytes(2000).toString('hex'), repeat: 5000 })],
    [
      '2,000 tool steps',
      playing({ repeat: 2000, steps: [{ tool: 'search_web', input: { query: 'a query' } }] }, { say: 'done' }),
    ],
  ];
  for (const [title, scenario] of loads) {
    report(`${title}, whole turn`, await measure(warm, scenario, 7, (client) => growing(client.chat(), [], 'total')));
  }
  const growth: Samples = {};
  for (const repeat of [100_000, 1_000_000]) {
    const samples = await measure(
      ['ours'],
      playing({ say: 'a word ', repeat }),
      3,
      (client) => () => heapGrowth(client.chat()),
    );
    growth[`ours, ${repeat.toLocaleString('en')} chunks`] = samples.ours ?? [];
  }
  report('Live heap during a stream, above its start', growth, 'MB');
}

/** One round trip of a relayed call: agy's request, our step, the host's next call, and the answer to agy. */
export async function relay(): Promise<void> {
  await withClients(['ours'], playing({ repeat: 200, steps: [{ mcp: 'ping' }] }, { say: 'done' }), async ([client]) => {
    if (!client) return;
    const provider = product(client[2], { tools: 'both', automation: true });
    const tools = [{ type: 'function', name: 'ping', inputSchema: { type: 'object' } } as const];
    const prompt = [user('go')];
    const samples: number[] = [];
    for (let isOver = false; !isOver; ) {
      isOver = true;
      const step = async (): Promise<void> => {
        for await (const part of (await provider(model).doStream({ prompt: [...prompt], tools })).stream) {
          if (part.type === 'error') throw part.error;
          if (part.type !== 'tool-call') continue;
          isOver = false;
          prompt.push(
            { role: 'assistant', content: [part] },
            { role: 'tool', content: [{ ...part, type: 'tool-result', output: { type: 'text', value: 'pong' } }] },
          );
        }
      };
      samples.push(await timed(step));
    }
    await provider.close();
    report("A relayed tool call, the simulator's share included", { ours: samples.slice(1, -1) });
  });
}

function laterTurns(names: Name[], messages: number, rounds: number): Promise<Samples> {
  const history = longChat(messages);
  return measure(names, {}, rounds, (client) => growing(client.chat(), history));
}

function measure(
  names: Name[],
  scenario: Scenario,
  rounds: number,
  prepare: (client: Client) => () => Promise<number>,
): Promise<Samples> {
  return withClients(names, scenario, (clients) =>
    interleave(rounds, Object.fromEntries(clients.map(([name, client]) => [name, prepare(client)]))),
  );
}

/** Each call sends one more message in the same chat. */
function growing(
  send: Send,
  start: LanguageModelV3Prompt,
  figure: 'firstText' | 'total' = 'firstText',
): () => Promise<number> {
  const history = [...start];
  return async () => {
    history.push(user(`message ${history.length}`));
    const timing = await send([...history]);
    history.push(assistant('an answer'));
    return timing[figure];
  };
}

async function heapGrowth(send: Send): Promise<number> {
  const live = (): number => {
    globalThis.gc?.();
    return process.memoryUsage().heapUsed / 1e6;
  };
  const before = live();
  let [peak, due] = [before, 0];
  const onPart = (): void => {
    if (performance.now() < due) return;
    peak = Math.max(peak, live());
    due = performance.now() + 100;
  };
  await send([user('go')], { onPart });
  return peak - before;
}
