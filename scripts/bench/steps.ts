// What the hook costs: agy reads a file of the project, which the rules allow and agy does not ask about.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { createSim, type Scenario } from '@opencode-agy/agy-sim';
import { createSandbox, type Host } from '../../test/harness/index.ts';
import { user, warm, withClients } from './contenders.ts';
import { hostModel, noLimits, onHosts } from './hosts.ts';
import { compare, interleave, type Samples, timed } from './report.ts';

const count = 40;
const [file, content] = ['notes.txt', 'Some notes.\n'];
const reading: Scenario = {
  record: false,
  persist: false,
  rules: [{ when: '', steps: [{ repeat: count, steps: [{ read: file }] }, { say: 'done' }] }],
};

export async function steps(): Promise<void> {
  compare('An allowed step', { Node: await underNode(), ...(await onHosts(underHost)) });
}

function underNode(): Promise<Samples> {
  return withClients(['Ours', 'Ours, no hook', ...warm.slice(1)], reading, (clients) => {
    const measures = clients.map(([name, client, { dir }]) => {
      writeFileSync(join(dir, file), content);
      const send = client.chat();
      let turn = 0;
      return [name, async () => (await send([user(`turn ${turn++}`)])).firstText / count];
    });
    return interleave(4, Object.fromEntries(measures));
  });
}

async function underHost(host: Host): Promise<Samples> {
  const sim = createSim(reading);
  const options = { binary: sim.binary, limits: noLimits };
  const box = await createSandbox(host, { options, files: { [file]: content } });
  try {
    const server = await box.serve();
    await server.models(hostModel);
    const turn = (hooks: Scenario['hooks']) => async (): Promise<number> => {
      sim.script({ hooks });
      const chat = await server.newChat({ model: hostModel, title: 'Steps' });
      const ms = await timed(async () => {
        const { text, error } = await chat.send('go');
        if (!text.includes('done')) throw new Error(`The turn did not end well: ${error ?? text}`);
      });
      return ms / count;
    };
    return await interleave(3, { Ours: turn(undefined), 'Ours, no hook': turn('ignored') });
  } finally {
    await box.close();
  }
}
