import { randomUUID } from 'node:crypto';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import type { Sim } from '@opencode-agy/agy-sim';
import { userTexts } from '../../packages/opencode-adapter/src/read-call/read-call.ts';
import { installProgram } from '../hosts/install.ts';
import { type Client, type Send, timeTurn, withSessions } from './client.ts';

/** The part of `acpx/runtime` that is used here. */
interface Runtime {
  ensureSession(input: { sessionKey: string; agent: string; mode: 'persistent' }): Promise<object>;
  setModel(input: { handle: object; model: string }): Promise<void>;
  startTurn(input: { handle: object; text: string; mode: 'prompt'; requestId: string }): {
    events: AsyncIterable<{ type: string; stream?: string }>;
    result: Promise<{ error?: { message: string } }>;
    cancel(): Promise<void>;
  };
  shutdown(): Promise<void>;
}

// Not a dependency, because it asks for Node 22 and an install of this project would warn about that.
const entry = await installProgram('acpx@0.19.1', 'acpx-0.19.1', 'node_modules/acpx/dist/runtime.js');
const { createAcpRuntime, createAgentRegistry, createRuntimeStore } = await import(pathToFileURL(entry).href);

/** A general ACP client that stores its sessions, and keeps a process for each. */
export function acpx({ binary, dir }: Sim): Client {
  const runtime: Runtime = createAcpRuntime({
    cwd: dir,
    sessionStore: createRuntimeStore({ stateDir: join(dir, 'acpx') }),
    agentRegistry: createAgentRegistry({ overrides: { agy: `${binary} acp` } }),
    permissionMode: 'approve-all',
  });
  const open = (): Promise<object> =>
    runtime.ensureSession({ sessionKey: randomUUID(), agent: 'agy', mode: 'persistent' });
  const chatOn =
    (session: () => Promise<object>): Send =>
    (prompt, { model, stop } = {}) =>
      timeTurn(async (onText) => {
        const handle = await session();
        if (model) await runtime.setModel({ handle, model });
        const text = userTexts(prompt.slice(-1)).join('');
        const turn = runtime.startTurn({ handle, text, mode: 'prompt', requestId: randomUUID() });
        for await (const { type, stream } of turn.events) {
          if (type !== 'text_delta' || stream === 'thought') continue;
          onText();
          if (stop) await turn.cancel();
        }
        const { error } = await turn.result;
        if (error) throw new Error(`acpx: ${error.message}`);
      });
  return { ...withSessions(open, chatOn), close: () => runtime.shutdown() };
}
