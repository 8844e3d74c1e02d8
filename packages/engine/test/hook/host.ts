// A host in a process of its own, for other runtimes and for being killed. Arguments: a state folder, and a mode.
import { Channel } from '../../src/channel/channel.ts';
import { clients } from '../../src/channel/clients.ts';
import { Hook } from '../../src/hook/hook.ts';

const [stateDir = '', mode] = process.argv.slice(2);

async function main() {
  if (mode === 'no-bash') for (const client of clients.slice(0, -1)) client.command = '/nowhere/bash';
  const hook = new Hook(new Channel(), stateDir, { agyDir: stateDir });
  await hook.prepare();
  const added = hook.args[1] ?? '';
  hook.listen('chat', {
    directory: stateDir,
    onStop: () => {},
    onStep: async ({ step }) => {
      if (step.name === 'read_file') return { decision: 'pass' };
      if (step.name !== 'schedule') return { decision: 'deny', reason: `No: ${step.input.CommandLine}` };
      console.log('waiting');
      return new Promise(() => {});
    },
  });
  const client = (await hook.client)?.scriptName;
  process.stdin.resume();
  console.log(JSON.stringify({ added, client }));
}

void main();
