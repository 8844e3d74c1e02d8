import { setTimeout as sleep } from 'node:timers/promises';
import type { Sim } from '@opencode-agy/agy-sim';
import type { Client } from './client.ts';
import { assistant, contenders, type Name, user, withClients } from './contenders.ts';
import { compare, type Samples } from './report.ts';

const rounds = 3;
const everyone: Name[] = ['Ours', 'Floor', 'acpx', 'Provider, kept', 'Provider, default', 'Headless'];
const scenario = {
  // A contender that restarts agy needs it to store the conversation.
  persist: true,
  rules: [{ when: 'long', steps: [{ say: 'Starting' }, { wait: 300 }, { say: '.' }] }],
};

/** Time to first text, with agy's published delays. */
export async function waits(): Promise<void> {
  const tables: Record<string, Samples> = {};
  const play = async (round: number): Promise<void> => {
    await sleep(round * 11_000);
    await withClients(everyone, scenario, (clients) =>
      // Side by side, since they mostly wait, and staggered so that their starts do not share a core.
      Promise.all(
        clients.map(async ([name, client, sim], place) => {
          await sleep(place * 330);
          const cold = await coldStart(name, sim);
          for (const [row, ms] of Object.entries({ 'First message, cold': cold, ...(await day(client)) })) {
            tables[row] ??= Object.fromEntries(everyone.map((contender) => [contender, []]));
            tables[row][name]?.push(ms);
          }
        }),
      ),
    );
  };
  await Promise.all(Array.from({ length: rounds }, (_, round) => play(round)));
  compare('First text', tables);
}

/** With no process running. agy's version and models are already on record, as they are after any earlier day. */
async function coldStart(name: Name, sim: Sim): Promise<number> {
  const earlier = contenders[name](sim);
  await earlier.chat()([user('yesterday')]);
  await earlier.close();
  sim.script({ timing: 'published' });
  const client = contenders[name](sim);
  const { firstText } = await client.chat()([user('hello')]);
  await client.close();
  return firstText;
}

async function day(client: Client): Promise<Record<string, number>> {
  await client.prewarm?.();
  const first = await client.chat()([user('hello')]);
  const send = client.chat();
  const second = await send([user('one')]);
  const one = [user('one'), assistant('echo: one')];
  await send([...one, user('long')], { stop: true });
  const afterStop = await send([...one, user('long'), assistant('Starting'), user('two')]);
  const afterUndo = await send([...one, user('three')]);
  const afterSwitch = await send([...one, user('three'), assistant('echo: three'), user('four')], {
    // The rivals read different lists of agy's models, and this name is in both.
    model: 'gpt-oss-120b-medium',
  });
  return {
    'First message, pre-warmed': first.firstText,
    'A second chat': second.firstText,
    'After Stop': afterStop.firstText,
    'After an undo': afterUndo.firstText,
    'After a model switch': afterSwitch.firstText,
  };
}
