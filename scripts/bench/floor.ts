import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { type Client, type Send, timeTurn, withSessions } from './client.ts';

/** The least that any client must do: one process, raw JSON-RPC, no checks and no memory. */
export function bareClient(binary: string, cwd: string, flags: string[] = []): Client {
  const replies = new Map<number, (result: { sessionId: string }) => void>();
  const listeners = new Map<string, () => void>();
  let started: ReturnType<typeof start> | undefined;

  function start(): { send(message: object): void; stop(): Promise<unknown> } {
    const child = spawn(binary, ['acp', ...flags], { stdio: ['pipe', 'pipe', 'ignore'] });
    createInterface(child.stdout).on('line', (line) => {
      const { id, result, params } = JSON.parse(line);
      if (result) replies.get(id)?.(result);
      else if (params?.update?.sessionUpdate === 'agent_message_chunk') listeners.get(params.sessionId)?.();
    });
    return {
      send: (message) => child.stdin.write(`${JSON.stringify({ jsonrpc: '2.0', ...message })}\n`),
      stop: () => once(child.stdin.end() && child, 'exit'),
    };
  }

  function request(method: string, params: object): Promise<{ sessionId: string }> {
    started ??= start();
    const id = replies.size + 1;
    started.send({ id, method, params });
    return new Promise((resolve) => replies.set(id, resolve));
  }

  let initialized: Promise<unknown> | undefined;
  async function newSession(): Promise<string> {
    initialized ??= request('initialize', { protocolVersion: 1 });
    await initialized;
    return (await request('session/new', { cwd, mcpServers: [] })).sessionId;
  }

  const chatOn =
    (session: () => Promise<string>): Send =>
    (prompt, { stop } = {}) =>
      timeTurn(async (onText) => {
        const sessionId = await session();
        listeners.set(sessionId, () => {
          onText();
          if (stop) started?.send({ method: 'session/cancel', params: { sessionId } });
        });
        await request('session/prompt', { sessionId, prompt: prompt.at(-1)?.content });
      });
  return { ...withSessions(newSession, chatOn), close: async () => void (await started?.stop()) };
}

/** The flags that make agy run a hook that does nothing, before each step and at the end of each prompt. */
export function idleHook(dir: string): string[] {
  const folder = join(dir, 'idle-hook');
  const handler = { type: 'command', command: 'exit 0' };
  const idle = { PreToolUse: [{ matcher: '*', hooks: [handler] }], Stop: [handler] };
  mkdirSync(join(folder, '.agents'), { recursive: true });
  writeFileSync(join(folder, '.agents', 'hooks.json'), JSON.stringify({ idle }));
  return ['--add-dir', folder];
}
