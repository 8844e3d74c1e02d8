import { randomUUID } from 'node:crypto';
import { rmSync } from 'node:fs';
import { join } from 'node:path';
import type { LanguageModelV3, LanguageModelV3Message, LanguageModelV3Prompt } from '@ai-sdk/provider';
import { createACPProvider } from '@mcpc-tech/acp-ai-provider';
import { createSim, type Scenario, type Sim } from '@opencode-agy/agy-sim';
import type * as Product from '../../packages/opencode-adapter/src/public.d.ts';
import { bareClient } from './floor.ts';

export interface Timing {
  firstText: number;
  total: number;
}

/** `stop` presses Stop at the first text. */
export type Send = (
  prompt: LanguageModelV3Prompt,
  how?: { model?: string; stop?: boolean; onPart?(): void },
) => Promise<Timing>;

export interface Client {
  prewarm?(): Promise<void>;
  chat(): Send;
  close(): Promise<void>;
}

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

export const contenders = {
  ours: (sim: Sim): Client => ours(product(sim)),
  floor: (sim: Sim): Client => bareClient(sim.binary, sim.dir),
  'rival, persistSession': (sim: Sim): Client => rival(sim, true),
  'rival, default': (sim: Sim): Client => rival(sim, false),
  'ours, headless, a process for each turn': (sim: Sim): Client => ({
    ...ours(product(sim, { transport: 'headless', keepWarmMs: 0 })),
    prewarm: undefined,
  }),
};
export type Name = keyof typeof contenders;
export const everyone = Object.keys(contenders) as Name[];

/** Each of the named contenders on a simulator of its own, for the length of `work`. */
export async function withClients<T>(
  names: Name[],
  scenario: Scenario,
  work: (clients: [Name, Client, Sim][]) => Promise<T>,
): Promise<T> {
  const clients = names.map((name): [Name, Client, Sim] => {
    // Only a contender that restarts agy and resumes needs it to store anything.
    const sim = createSim({ record: false, persist: names.length === everyone.length, ...scenario });
    return [name, contenders[name](sim), sim];
  });
  try {
    return await work(clients);
  } finally {
    await Promise.all(clients.map(([, client]) => client.close()));
    for (const [, , sim] of clients) rmSync(sim.dir, { recursive: true, force: true, maxRetries: 5 });
  }
}

function ours(provider: Product.AgyProvider): Client {
  return { prewarm: () => provider.prewarm(model), chat: () => chatOn((id) => provider(id)), close: provider.close };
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

function chatOn(modelFor: (id: string) => LanguageModelV3): Send {
  const headers = { 'x-opencode-session-id': randomUUID() };
  return async (prompt, { model: id = model, stop, onPart } = {}) => {
    const abort = new AbortController();
    const begun = performance.now();
    let firstText: number | undefined;
    const { stream } = await modelFor(id).doStream({ prompt, headers, abortSignal: abort.signal });
    for await (const part of stream) {
      onPart?.();
      if (part.type === 'error') throw part.error;
      if (part.type !== 'text-delta' || firstText !== undefined) continue;
      firstText = performance.now() - begun;
      if (stop) abort.abort();
    }
    if (firstText === undefined) throw new Error('A turn gave no text.');
    return { firstText, total: performance.now() - begun };
  };
}
