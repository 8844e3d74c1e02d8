import { randomBytes } from 'node:crypto';
import type { LanguageModelV3Prompt } from '@ai-sdk/provider';
import type { Scenario } from '@opencode-agy/agy-sim';
import type { Client, Send, Timing } from './client.ts';
import { assistant, type Name, playing, user, warm, withClients } from './contenders.ts';
import { compare, interleave, type Samples } from './report.ts';

/** A chat of this many messages, 10 kB each on average, a tenth of the bytes the user's. */
const longChat = (messages: number): LanguageModelV3Prompt =>
  Array.from({ length: messages }, (_, place) =>
    place % 2 ? assistant(randomBytes(9000).toString('hex')) : user(randomBytes(1000).toString('hex')),
  );

/** The simulator starts the hook that ends a prompt before it sends the last text, which a later end keeps apart. */
const goesOn = (ms: number): Scenario => playing({ say: 'An answer.' }, { wait: ms });

/** What a turn costs when agy answers at once. */
export async function turns(): Promise<void> {
  compare('A later turn', {
    'First text': await laterTurns(goesOn(5), 0, 150),
    'First text, at 1,000 messages and 10 MB': await laterTurns(goesOn(5), 1000, 40),
    'First text, at 10,000 messages and 100 MB': await laterTurns(goesOn(5), 10_000, 7, ['Ours', 'Floor']),
    'First text, if agy ends at once': await laterTurns({}, 0, 40),
    'The whole turn, if agy ends at once': await measure(warm, {}, 40, (client) => growing(client.chat(), [], 'total')),
  });
}

export async function chats(): Promise<void> {
  const atOnce = await withClients(warm, { record: true }, async (clients) => {
    const sixteen = (client: Client): (() => Promise<number[]>) => {
      const chats = Array.from({ length: 16 }, () => growing(client.chat(), []));
      return () => Promise.all(chats.map((next) => next()));
    };
    const rounds = Object.fromEntries(clients.map(([name, client]) => [name, sixteen(client)]));
    await interleave(0, rounds);
    const processes = Object.fromEntries(clients.map(([name, , sim]) => [name, [sim.starts('acp').length]]));
    for (const [, , sim] of clients) sim.script({ record: false });
    const endingAtOnce = await inRounds(15, rounds);
    for (const [, , sim] of clients) sim.script(goesOn(50));
    return {
      '16 at once, first text': await inRounds(40, rounds),
      '16 at once, first text, if agy ends at once': endingAtOnce,
      'agy processes for them': processes,
    };
  });
  const stops = await measure(warm, playing({ say: 'Starting' }, { wait: 500 }), 3, (client) => async () => {
    const { firstText, total } = await client.chat()([user('go')], { stop: true });
    return total - firstText;
  });
  compare('Chats', { ...atOnce, 'From Stop to the end, with 500 ms to go': stops });
}

export async function streams(): Promise<void> {
  const whole = (say: string, repeat: number): Promise<Samples> =>
    measure(warm, playing({ say, repeat }), 3, (client) => growing(client.chat(), [], 'lastText'));
  const heap = (repeat: number): Promise<Samples> =>
    measure(['Ours'], playing({ say: 'a word ', repeat }), 1, (client) => () => heapGrowth(client.chat()));
  compare('A long answer', {
    '20,000 small chunks': await whole('a word ', 20_000),
    '4 MB in chunks of 4 kB': await whole(randomBytes(2000).toString('hex'), 1000),
    'Heap growth over 20,000 chunks (MB)': await heap(20_000),
    'Heap growth over 200,000 chunks (MB)': await heap(200_000),
  });
}

function laterTurns(scenario: Scenario, messages: number, rounds: number, names = warm): Promise<Samples> {
  const history = longChat(messages);
  return measure(names, scenario, rounds, (client) => growing(client.chat(), history));
}

function measure(
  names: Name[],
  scenario: Scenario,
  rounds: number,
  prepare: (client: Client) => () => Promise<number>,
): Promise<Samples> {
  return withClients(names, scenario, (clients) =>
    inRounds(rounds, Object.fromEntries(clients.map(([name, client]) => [name, prepare(client)]))),
  );
}

/** acpx waits a second at the end of each turn, so it gets fewer runs, after the others. */
async function inRounds(rounds: number, { acpx, ...others }: Parameters<typeof interleave>[1]): Promise<Samples> {
  const samples = await interleave(rounds, others);
  return acpx ? { ...samples, ...(await interleave(Math.max(3, rounds / 10), { acpx })) } : samples;
}

/** Each call sends one more message in the same chat. */
function growing(send: Send, start: LanguageModelV3Prompt, figure: keyof Timing = 'firstText'): () => Promise<number> {
  const history = [...start];
  return async () => {
    history.push(user(`message ${history.length}`));
    // Any other answer in the history would count as an edit, and start a new conversation.
    let answer = '';
    const timing = await send([...history], { onDelta: (text) => (answer += text) });
    history.push(assistant(answer));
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
  const onDelta = (): void => {
    if (performance.now() < due) return;
    peak = Math.max(peak, live());
    due = performance.now() + 200;
  };
  await send([user('go')], { onDelta });
  return peak - before;
}
