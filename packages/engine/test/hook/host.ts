// A host in a process of its own, for other runtimes and for being killed. Arguments: a state folder, and a mode.
import { writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { Channel } from '../../src/channel/channel.ts';
import { clients } from '../../src/channel/clients.ts';
import { Hook } from '../../src/hook/hook.ts';
import { runHookCommand } from '../../src/hook/hook-files.ts';

const [stateDir = '', mode] = process.argv.slice(2);

async function main() {
  if (mode === 'no-bash') for (const client of clients.slice(0, -1)) client.command = '/nowhere/bash';
  const hook = new Hook(new Channel(), stateDir, stateDir);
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
  if (mode !== 'self-test') {
    process.stdin.resume();
    return console.log(JSON.stringify({ added, client }));
  }
  const run = (name: string) =>
    runHookCommand(
      dirname(added),
      JSON.stringify({ conversationId: 'chat', toolCall: { name, args: { CommandLine: '"é" & 日本' } } }),
    );
  const answers = { client, denied: await run('run_command'), passed: await run('read_file') };
  const waiting = run('schedule');
  await run('read_file');
  hook.close();
  writeFileSync(
    join(stateDir, 'answers.json'),
    JSON.stringify({ ...answers, hasFailedWithoutHost: (await waiting) === undefined }),
  );
}

void main();
