import { execFileSync } from 'node:child_process';
import { setTimeout as sleep } from 'node:timers/promises';
import { createSim, type Sim } from '@opencode-agy/agy-sim';
import { processTree } from '../../test/harness/processes.ts';
import { model, type Name, ping, playing, product, relaying, user, withClients } from './contenders.ts';
import { compare, type Samples, timed } from './report.ts';

const newChats = 3;

export async function relay(): Promise<void> {
  compare('Relayed tools', { ...(await newChat()), 'One call, with no delays': { 'Ours, relaying': await calls() } });
}

/** With agy's published delays, after one chat has been opened. Only ours has a tool server to start. */
function newChat(): Promise<Record<string, Samples>> {
  const names: Name[] = ['Ours, relaying', 'Floor', 'Floor, a process per session', 'acpx'];
  return withClients(names, { timing: 'published', record: true }, async (clients) => {
    const times: Samples = Object.fromEntries(names.map((name) => [name, []]));
    const memory: Samples = {};
    await Promise.all(
      clients.map(async ([name, client, sim], place) => {
        await sleep(place * 400);
        await client.chat()([user('hello')]);
        const before = megabytes(sim);
        for (let chat = 0; chat < newChats; chat++) times[name]?.push((await client.chat()([user('hello')])).firstText);
        memory[name] = [(megabytes(sim) - before) / newChats];
      }),
    );
    return { 'A new chat, first text': times, 'A new chat, memory (MB)': memory };
  });
}

/** The resident memory of the agy processes that have had a prompt, and of all that they have started. */
function megabytes(sim: Sim): number {
  const processes = [...new Set(sim.prompts().map(({ pid }) => pid))].flatMap((pid) => processTree(pid));
  const sizes = execFileSync('ps', ['-o', 'rss=', '-p', processes.map(({ pid }) => pid).join()], { encoding: 'utf8' });
  return sizes.split('\n').reduce((sum, kilobytes) => sum + Number(kilobytes), 0) / 1024;
}

/** Round trips: agy's request, our step, the host's next call, and the answer to agy. */
async function calls(): Promise<number[]> {
  const scenario = playing({ repeat: 100, steps: [{ mcp: ping.name }] }, { say: 'done' });
  const provider = product(createSim({ ...scenario, record: false, persist: false }), relaying);
  const prompt = [user('go')];
  const samples: number[] = [];
  for (let isOver = false; !isOver; ) {
    isOver = true;
    const step = async (): Promise<void> => {
      for await (const part of (await provider(model).doStream({ prompt: [...prompt], tools: [ping] })).stream) {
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
  return samples.slice(1, -1);
}
