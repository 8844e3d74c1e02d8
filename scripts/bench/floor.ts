import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createInterface } from 'node:readline';
import type { Client, Timing } from './contenders.ts';

/** The least that any client must do: one process, raw JSON-RPC, no checks and no memory. */
export function bareClient(binary: string, cwd: string): Client {
  const replies = new Map<number, (result: { sessionId: string }) => void>();
  const listeners = new Map<string, () => void>();
  let started: ReturnType<typeof start> | undefined;

  function start(): { send(message: object): void; stop(): Promise<unknown> } {
    const child = spawn(binary, ['acp'], { stdio: ['pipe', 'pipe', 'ignore'] });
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
  let spare: string | undefined;
  async function newSession(): Promise<string> {
    initialized ??= request('initialize', { protocolVersion: 1 });
    await initialized;
    return (await request('session/new', { cwd, mcpServers: [] })).sessionId;
  }

  return {
    async prewarm() {
      spare = await newSession();
    },
    chat() {
      let sessionId = spare;
      spare = undefined;
      return async (prompt, { stop } = {}) => {
        const begun = performance.now();
        const timing: Timing = { firstText: Number.NaN, total: 0 };
        const session = sessionId ?? (await newSession());
        sessionId = session;
        listeners.set(session, () => {
          timing.firstText = performance.now() - begun;
          listeners.delete(session);
          if (stop) started?.send({ method: 'session/cancel', params: { sessionId } });
        });
        await request('session/prompt', { sessionId, prompt: prompt.at(-1)?.content });
        return { ...timing, total: performance.now() - begun };
      };
    },
    close: async () => void (await started?.stop()),
  };
}
