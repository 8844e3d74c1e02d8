import { randomUUID } from 'node:crypto';
import { rmSync } from 'node:fs';
import { join } from 'node:path';
import type { LanguageModelV3, LanguageModelV3FunctionTool, LanguageModelV3Message } from '@ai-sdk/provider';
import { createACPProvider } from '@mcpc-tech/acp-ai-provider';
import { createSim, type Scenario, type Sim, type Step } from '@opencode-agy/agy-sim';
import type * as Product from '../../packages/opencode-adapter/src/public.d.ts';
import { acpx } from './acpx.ts';
import { type Client, type Send, timeTurn } from './client.ts';
import { bareClient, idleHook } from './floor.ts';

const built: typeof Product = await import(new URL('../../dist/index.js', import.meta.url).href);
export const model = 'gemini-3.8-flash-high';

export const user = (text: string): LanguageModelV3Message => ({ role: 'user', content: [{ type: 'text', text }] });
export const assistant = (text: string): LanguageModelV3Message => ({
  role: 'assistant',
  content: [{ type: 'text', text }],
});

/** The product as it is built. The limiter is on, with caps that it never reaches. */
export function product(
  { binary, dir }: Sim,
  options: Parameters<typeof Product.createAgyProvider>[0] = {},
): Product.AgyProvider {
  const limits = { interactive: { concurrency: 1000, maxPerWindow: 1e9 } };
  return built.createAgyProvider({
    binary,
    directory: dir,
    stateDir: join(dir, 'state'),
    limits,
    permissions: 'allow',
    ...options,
  });
}

export const ping: LanguageModelV3FunctionTool = { type: 'function', name: 'ping', inputSchema: { type: 'object' } };
export const relaying = { tools: 'both', automation: true } as const;

export const contenders = {
  Ours: (sim: Sim): Client => ours(product(sim)),
  Floor: (sim: Sim): Client => bareClient(sim.binary, sim.dir),
  'Floor with a hook': (sim: Sim): Client => bareClient(sim.binary, sim.dir, idleHook(sim.dir)),
  acpx,
  'Provider, kept': (sim: Sim): Client => rival(sim, true),
  'Provider, default': (sim: Sim): Client => rival(sim, false),
  Headless: (sim: Sim): Client => ({
    ...ours(product(sim, { transport: 'headless', keepWarmMs: 0 })),
    prewarm: undefined,
  }),
  'Ours, no hook': (sim: Sim): Client => {
    sim.script({ hooks: 'ignored' });
    return ours(product(sim));
  },
  'Ours, relaying': (sim: Sim): Client => ours(product(sim, relaying), [ping]),
  'Floor, a process per session': (sim: Sim): Client => bareClient(sim.binary, sim.dir, ['--process-per-session']),
};
export type Name = keyof typeof contenders;
/** Those that keep agy running between the turns of a chat. */
export const warm: Name[] = ['Ours', 'Floor', 'Floor with a hook', 'Provider, kept', 'acpx'];

export const playing = (...steps: Step[]): Scenario => ({ asks: 'nothing', rules: [{ when: '', steps }] });

/** Each of the named contenders on a simulator of its own, for the length of `work`. */
export async function withClients<T>(
  names: Name[],
  scenario: Scenario,
  work: (clients: [Name, Client, Sim][]) => Promise<T>,
): Promise<T> {
  const clients = names.map((name): [Name, Client, Sim] => {
    const sim = createSim({ record: false, persist: false, ...scenario });
    return [name, contenders[name](sim), sim];
  });
  try {
    return await work(clients);
  } finally {
    await Promise.all(clients.map(([, client]) => client.close()));
    for (const [, , sim] of clients) rmSync(sim.dir, { recursive: true, force: true, maxRetries: 5 });
  }
}

function ours(provider: Product.AgyProvider, tools?: LanguageModelV3FunctionTool[]): Client {
  return { prewarm: () => provider.prewarm(model), chat: () => chatOn(provider, tools), close: provider.close };
}

/** It has one session to a provider, so each chat needs its own. */
function rival({ binary, dir }: Sim, persistSession: boolean): Client {
  const providers: ReturnType<typeof createACPProvider>[] = [];
  return {
    chat() {
      const provider = createACPProvider({
        command: binary,
        args: ['acp'],
        session: { cwd: dir, mcpServers: [] },
        persistSession,
        authMethodId: 'oauth-personal',
      });
      providers.push(provider);
      return chatOn((id) => provider.languageModel(id) as LanguageModelV3);
    },
    async close() {
      for (const provider of providers) provider.cleanup();
    },
  };
}

function chatOn(modelFor: (id: string) => LanguageModelV3, tools?: LanguageModelV3FunctionTool[]): Send {
  const headers = { 'x-opencode-session-id': randomUUID() };
  return (prompt, { model: id = model, stop, onDelta } = {}) =>
    timeTurn(async (onText) => {
      const abort = new AbortController();
      const { stream } = await modelFor(id).doStream({ prompt, tools, headers, abortSignal: abort.signal });
      for await (const part of stream) {
        if (part.type === 'error') throw part.error;
        if (part.type !== 'text-delta') continue;
        onText();
        onDelta?.(part.delta);
        if (stop) abort.abort();
      }
    });
}
