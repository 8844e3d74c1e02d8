import { mkdirSync, mkdtempSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { createSim, type Scenario } from '@opencode-agy/agy-sim';
import { onTestFinished } from 'vitest';
import { type AgyOptions, type ChatEvent, type ChatRequest, Chats, type Policy, readOptions } from '../src/index.ts';
import { type Line, screen } from './screen.ts';

export const allowAll: Policy = { decide: async () => ({ allow: true }), objectTo: async () => undefined };

/** Chats on a simulator of their own, with no client's translation in between. */
export function rig(scenario: Scenario = {}, given: AgyOptions = {}) {
  const sim = createSim(scenario);
  const root = mkdtempSync(join(homedir(), 'rig-'));
  const directory = join(root, 'project');
  mkdirSync(directory);
  const chats = new Chats(readOptions({ binary: sim.binary, stateDir: join(root, 'state'), ...given }).options);
  onTestFinished(() => chats.engine.close());

  const request = (lines: Line[], more: Partial<ChatRequest> = {}): ChatRequest => ({
    ...{ id: 'chat', history: screen(lines), model: 'default', directory, mode: 'default', author: 'user' },
    ...{ policy: allowAll, signal: new AbortController().signal, ...more },
  });

  async function send(lines: Line[], more: Partial<ChatRequest> = {}, onEvent?: (event: ChatEvent) => void) {
    const events: ChatEvent[] = [];
    for await (const batch of chats.send(request(lines, more))) {
      events.push(...batch);
      for (const event of batch) onEvent?.(event);
    }
    const all = <Type extends ChatEvent['type']>(type: Type) =>
      events.filter((event): event is ChatEvent & { type: Type } => event.type === type);
    const joined = (type: 'text' | 'thought' | 'notice') =>
      all(type)
        .map(({ text }) => text)
        .join('');
    return { all, text: joined('text'), thoughts: joined('thought'), notices: joined('notice'), last: events.at(-1) };
  }

  return { sim, chats, directory, request, send, heard: () => sim.prompts().map(({ text }) => text) };
}
