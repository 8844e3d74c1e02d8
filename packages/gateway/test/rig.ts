import { mkdtempSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import Anthropic from '@anthropic-ai/sdk';
import { type AgyOptions, readOptions } from '@opencode-agy/chat';
import OpenAI from 'openai';
import { createSim, type Scenario } from '../../agy-sim/src/index.ts';
import { startGateway } from '../src/index.ts';

export const key = 'made-up-key';
export const model = 'gemini-3.8-flash';
export const paths = { messages: '/v1/messages', chat: '/v1/chat/completions', responses: '/v1/responses' };

export type Rig = Awaited<ReturnType<typeof startRig>>;

/** A gateway on a simulator of its own. Tests share one, and tell their prompts apart by a word. */
export async function startRig(scenario: Scenario = {}, given: AgyOptions = {}) {
  const sim = createSim(scenario);
  const stateDir = mkdtempSync(join(homedir(), 'state-'));
  const lane = { concurrency: 0, maxPerWindow: 0, minIntervalMs: 0, jitterMs: 0 };
  const limits = { interactive: lane, automated: lane };
  const { options } = readOptions({ binary: sim.binary, stateDir, automation: true, limits, ...given });
  const log: string[] = [];
  const start = (port: number) => startGateway({ options, key, port, log: (line) => log.push(line) });
  let gateway = await start(0);

  const post = (path: string, body: unknown, headers: Record<string, string> = {}, signal?: AbortSignal) =>
    fetch(gateway.url + path, {
      ...{ method: 'POST', signal, body: typeof body === 'string' ? body : JSON.stringify(body) },
      headers: { authorization: `Bearer ${key}`, ...headers },
    });

  const heard = (word: string) => sim.prompts().filter(({ text }) => text.includes(word));
  return {
    ...{ sim, log, post, heard },
    url: () => gateway.url,
    anthropic: () => new Anthropic({ baseURL: gateway.url, apiKey: key }),
    openai: () => new OpenAI({ baseURL: `${gateway.url}/v1`, apiKey: key }),
    /** One unstreamed request in the Messages format. */
    async ask(session: string | undefined, messages: object[], more: object = {}, headers = {}) {
      const named = { ...(session && { 'x-claude-code-session-id': session }), ...headers };
      return (await (await post(paths.messages, { model, messages, ...more }, named)).json()) as Anthropic.Message;
    },
    /** The prompts of the conversation that first heard `word`. */
    conversationOf: (word: string) =>
      sim.prompts().filter(({ conversationId }) => conversationId === heard(word)[0]?.conversationId),
    async restart() {
      await gateway.close();
      gateway = await start(0);
    },
    close: () => gateway.close(),
  };
}

export const user = (...content: (string | object)[]) => ({ role: 'user' as const, content: content.map(toBlock) });
export const assistant = ({ content }: { content: unknown }) => ({ role: 'assistant' as const, content });
export const tool = (name: string) => ({ name, input_schema: { type: 'object' as const } });
export const textOf = ({ content }: Anthropic.Message) =>
  content.map((block) => (block.type === 'text' ? block.text : '')).join('');
export const callsOf = ({ content }: Anthropic.Message) => content.filter((block) => block.type === 'tool_use');
export const resultFor = (message: Anthropic.Message, content: unknown, place = 0) => ({
  ...{ type: 'tool_result', tool_use_id: callsOf(message)[place]?.id, content },
});

const toBlock = (block: string | object) => (typeof block === 'string' ? { type: 'text', text: block } : block);

export const png = 'iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg==';
export const image = { type: 'image', source: { type: 'base64', media_type: 'image/png', data: png } };

/** Reads a stream until `word` has come, and leaves it open. */
export async function readUntil(response: Response, word: string): Promise<string> {
  const reader = (response.body as ReadableStream<Uint8Array>).getReader();
  let text = '';
  while (!text.includes(word)) {
    const { value } = await reader.read();
    if (!value) throw new Error(`The stream ended without "${word}": ${text}`);
    text += Buffer.from(value);
  }
  reader.releaseLock();
  return text;
}
