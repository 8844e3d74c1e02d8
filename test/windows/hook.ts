import assert from 'node:assert/strict';
import { linkSync, mkdirSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { Channel } from '../../packages/engine/src/channel/channel.ts';
import { runtimeClient } from '../../packages/engine/src/channel/clients.ts';
import { Hook } from '../../packages/engine/src/hook/hook.ts';
import { runHookCommand } from '../../packages/engine/src/hook/hook-files.ts';

export const hookChecks = {
  async 'the hook answers from awkward paths, and fails once its host has gone'() {
    const folder = "C:\\it's my (50%) app & more";
    mkdirSync(folder);
    runtimeClient.command = join(folder, 'node.exe');
    linkSync(process.execPath, runtimeClient.command);
    const hook = new Hook(new Channel(), folder, { agyDir: resolve('gemini') });
    await hook.prepare();
    hook.listen('chat', {
      directory: process.cwd(),
      onStop: () => {},
      onStep: async ({ step }) => {
        if (step.name === 'read_file') return { decision: 'pass' };
        if (step.name === 'schedule') hook.close();
        return { decision: 'deny', reason: `No: ${step.input.CommandLine}` };
      },
    });
    const run = (name: string) =>
      runHookCommand(
        dirname(hook.args[1] ?? ''),
        JSON.stringify({ conversationId: 'chat', toolCall: { name, args: { CommandLine: '"é" & 日本' } } }),
      );
    assert.equal(await run('run_command'), JSON.stringify({ decision: 'deny', reason: 'No: "é" & 日本' }));
    assert.equal(await run('read_file'), '');
    assert.equal(await run('schedule'), undefined);
  },
};
