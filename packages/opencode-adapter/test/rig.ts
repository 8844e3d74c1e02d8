import { execFileSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, realpathSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import type { LanguageModelV3CallOptions, LanguageModelV3Message, LanguageModelV3StreamPart } from '@ai-sdk/provider';
import { createSim, type Scenario, type Step } from '@opencode-agy/agy-sim';
import { expect, onTestFinished } from 'vitest';
import { createAgyProvider } from '../src/entries/index.ts';

export const user = (text: string): LanguageModelV3Message => ({ role: 'user', content: [{ type: 'text', text }] });
export const assistant = (text: string): LanguageModelV3Message => ({
  role: 'assistant',
  content: [{ type: 'text', text }],
});

type CallOptions = Partial<LanguageModelV3CallOptions> & {
  model?: string;
  session?: string;
  onText?(text: string): void;
};

/** The provider on a simulator of its own, with a fresh project and state folder. */
export function rig(scenario: Scenario = {}, given: Parameters<typeof createAgyProvider>[0] = {}) {
  const sim = createSim(scenario);
  const root = realpathSync(mkdtempSync(join(homedir(), 'rig-')));
  const [directory, stateDir] = [join(root, 'project'), join(root, 'state')];
  mkdirSync(directory);
  const limits = { interactive: { maxPerWindow: 1e6, concurrency: 32 } };
  const options = { binary: sim.binary, directory, stateDir, limits, ...given };
  const provider = createAgyProvider(options);
  onTestFinished(() => provider.close());

  async function send(
    prompt: string | LanguageModelV3Message[],
    { model = 'gemini-3.8-flash', session, onText, ...call }: CallOptions = {},
  ) {
    const headers = { ...(session && { 'x-opencode-session-id': session }), ...call.headers };
    const { stream } = await provider(model).doStream({
      prompt: typeof prompt === 'string' ? [user(prompt)] : prompt,
      ...call,
      headers,
    });
    return read(stream, onText);
  }

  /** A chat that keeps its own history, as a host does. */
  function chat(session = 'ses_1') {
    const messages: LanguageModelV3Message[] = [];
    return async (text: string, call: CallOptions = {}) => {
      messages.push(user(text));
      const reply = await send([...messages], { session, ...call });
      if (reply.text && !reply.error) messages.push(assistant(reply.text));
      return reply;
    };
  }

  const texts = () => sim.prompts().map(({ text }) => text);
  return { sim, provider, options, directory, stateDir, send, chat, texts };
}

export const always = (...steps: Step[]): Scenario => ({ rules: [{ when: '', steps }] });
export const once = (...steps: Step[]): Scenario => ({ rules: [{ when: '', steps, times: 1 }] });

/** Reads a stream to its end, and checks that it is well formed. */
export async function read(stream: ReadableStream<LanguageModelV3StreamPart>, onText?: (text: string) => void) {
  const parts: LanguageModelV3StreamPart[] = [];
  const open = new Set<string>();
  for await (const part of stream) {
    parts.push(part);
    if (part.type === 'text-start' || part.type === 'reasoning-start') open.add(part.id);
    if (part.type === 'text-delta' || part.type === 'reasoning-delta') expect(open).toContain(part.id);
    if (part.type === 'text-end' || part.type === 'reasoning-end') expect(open.delete(part.id)).toBe(true);
    if (part.type === 'text-delta') onText?.(part.delta);
  }
  const all = <T extends LanguageModelV3StreamPart['type']>(type: T) =>
    parts.filter((part): part is Extract<LanguageModelV3StreamPart, { type: T }> => part.type === type);
  expect([parts[0]?.type, parts.at(-1)?.type, all('finish').length, open.size]).toEqual([
    'stream-start',
    'finish',
    1,
    0,
  ]);
  const failure = all('error')[0]?.error as (Error & { cause: { kind: string; resetsAt?: number } }) | undefined;
  return {
    all,
    text: all('text-delta')
      .map(({ delta }) => delta)
      .join(''),
    reasoning: all('reasoning-delta')
      .map(({ delta }) => delta)
      .join(''),
    warnings: all('stream-start')[0]?.warnings,
    finish: all('finish')[0],
    error: failure && { message: failure.message, kind: failure.cause.kind, resetsAt: failure.cause.resetsAt },
  };
}

export function isAlive(pid: number) {
  try {
    return !execFileSync('ps', ['-o', 'stat=', '-p', String(pid)], { encoding: 'utf8' }).startsWith('Z');
  } catch {
    return false;
  }
}
