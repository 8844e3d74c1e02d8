import { spawn } from 'node:child_process';
import { mkdirSync, mkdtempSync, readFileSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { onTestFinished } from 'vitest';
import { Channel } from '../../src/channel/channel.ts';
import { Hook } from '../../src/hook/hook.ts';
import type { HookAnswer, HookCall, HookListener } from '../../src/hook/listeners.ts';

export const hooksFile = (addedFolder: string) => join(addedFolder, '.agents', 'hooks.json');

export const stepIn = (conversationId: string, args: object = { CommandLine: 'ls' }, name = 'run_command') => ({
  conversationId,
  hookEventName: 'PreToolUse',
  stepIdx: 2,
  toolCall: { id: 'call_1', name, args },
});

/** Runs the command in an added folder's hooks.json as agy does. */
export function runAsAgy(addedFolder: string, input: object, env: NodeJS.ProcessEnv = { PATH: '/nowhere' }) {
  const [hook] = Object.values<{ Stop: { command: string }[] }>(
    JSON.parse(readFileSync(hooksFile(addedFolder), 'utf8')),
  );
  const child = spawn('/bin/sh', ['-c', hook?.Stop[0]?.command ?? ''], { cwd: join(addedFolder, '.agents'), env });
  child.stdin.on('error', () => {}).end(JSON.stringify(input));
  const exited = new Promise((resolve) => child.on('close', resolve));
  const result = Promise.all([text(child.stdout), text(child.stderr), exited]);
  return Object.assign(
    result.then(([stdout, stderr, exitCode]) => ({ stdout, stderr, exitCode })),
    { child },
  );
}

export async function openHook(stateName = 'state') {
  const root = mkdtempSync(join(tmpdir(), 'hook-'));
  const [stateDir, agyDir, directory] = [join(root, stateName), join(root, 'gemini'), join(root, 'project')];
  mkdirSync(directory);
  const hook = new Hook(new Channel(), stateDir, { agyDir });
  onTestFinished(() => hook.close());
  await hook.prepare();
  const added = hook.args[1] ?? '';

  /** Without an answer each step waits. */
  const listen = (id: string, answer?: HookAnswer) => {
    const calls: HookCall[] = [];
    const stops: Parameters<HookListener['onStop']>[0][] = [];
    const stop = hook.listen(id, {
      directory,
      onStep: (call) => {
        calls.push(call);
        return answer ? Promise.resolve(answer) : new Promise(() => {});
      },
      onStop: (news) => stops.push(news),
    });
    return { calls, stops, stop };
  };
  const writeGenerated = (parent: string, folder: string, name: string, content: object) => {
    const path = join(agyDir, 'antigravity-cli', 'brain', parent, '.system_generated', folder);
    mkdirSync(path, { recursive: true });
    writeFileSync(join(path, name), JSON.stringify(content));
  };
  const link = (parent: string, child: string, role = 'Reviewer') =>
    writeGenerated(parent, 'subagents', `${child}.json`, {
      conversationId: child,
      subagentDescriptor: { typeName: 'self', role },
    });
  const run = (input: object, env?: NodeJS.ProcessEnv) => runAsAgy(added, input, env);
  return { hook, root, stateDir, agyDir, directory, added, listen, link, writeGenerated, run };
}
