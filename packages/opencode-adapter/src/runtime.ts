import { EventEmitter } from 'node:events';
import { type Options, readOptions } from '@opencode-agy/chat';
import { type AgyError, Engine, type Setup, type TurnEnd } from '@opencode-agy/engine';
import { Bindings } from './history/bindings.ts';
import type { Host } from './host.ts';
import type { ChatTurn } from './provider/chat-turn.ts';
import type { UserPart } from './read-call/read-history.ts';

/** What this process remembers of a chat between calls. Losing it loses nothing that the user needs. */
export interface ChatMemory {
  /** The standing notices that have been shown. */
  told: Set<string>;
  /** Notices that came between turns, for the next one's reasoning panel. */
  untold: string[];
  model?: string;
  /** As its last turn had it, so that a compaction need not reopen the conversation. */
  setup?: Pick<Setup, 'instructions' | 'tools'>;
  /** The title that we gave it, until agy's own arrives. */
  title?: string;
  /** A child chat whose running task is the user's own, and so no automation. */
  typedByUser?: boolean;
  /** Messages that a compaction took off the screen before agy heard them. */
  swallowed: UserPart[];
}

/** The part that all directories, and all copies of this module, have in common when their options are equal. */
interface Shared {
  engine: Engine;
  bindings: Bindings;
  /** The turns that are running, or waiting for the host's next call. */
  turns: Set<ChatTurn>;
  chats: Map<string, ChatMemory>;
  /** `turn` is sent when a chat's turn has ended. */
  events: EventEmitter<{ turn: [sessionId: string | undefined, end: TurnEnd] }>;
  /** The plugin instances that are using it. */
  hosts: Set<Host>;
}

/** Everything that a call needs: the options, the engine, and the host if there is one. */
export interface Runtime extends Shared {
  options: Options;
  /** What is wrong with the options. Every call fails with it. */
  problem?: AgyError;
  host?: Host;
  /** The key from OpenCode's /connect. */
  connectedKey?: string;
}

const maxChats = 500;
// OpenCode 2 imports a plugin afresh for each directory and on each reload.
const everyShared: Map<string, Shared> = Reflect.get(globalThis, Symbol.for('opencode-agy.shared')) ?? new Map();
Reflect.set(globalThis, Symbol.for('opencode-agy.shared'), everyShared);

export function openRuntime(sources: unknown[], host?: Host): Runtime {
  const { options, problem } = readOptions(...sources);
  const { workdirMode, scratchRoot, directory, permissions, toolCards, tools, imageInput, prewarm, models, ...config } =
    options;
  const key = JSON.stringify(
    Object.entries(config)
      .filter(([, value]) => value !== undefined)
      .sort(),
  );
  const shared = everyShared.get(key) ?? createShared(new Engine(config));
  everyShared.set(key, shared);
  if (host) shared.hosts.add(host);
  const { apiKey } = Object.assign({}, ...sources);
  return { ...shared, options, problem, host, connectedKey: typeof apiKey === 'string' ? apiKey : undefined };
}

/** Ends the agy processes that no other directory is using. */
export async function closeHost(host: Host, when: { afterTurns: boolean }): Promise<void> {
  const unused = [...everyShared.values()].filter(({ hosts }) => hosts.delete(host) && hosts.size === 0);
  await Promise.all(unused.map(({ engine }) => engine.close(when)));
}

/** The turns of a session, whichever options they run under. */
export const turnsOf = (sessionId: string): ChatTurn[] =>
  [...everyShared.values()].flatMap(({ turns }) => [...turns].filter((turn) => turn.sessionId === sessionId));

export function memoryOf({ chats }: Runtime, sessionId: string | undefined): ChatMemory {
  const memory = (sessionId && chats.get(sessionId)) || { told: new Set<string>(), untold: [], swallowed: [] };
  if (!sessionId) return memory;
  // Put back at the end, so that the first is the one that has been unused longest.
  chats.delete(sessionId);
  chats.set(sessionId, memory);
  if (chats.size > maxChats) chats.delete(chats.keys().next().value ?? '');
  return memory;
}

const createShared = (engine: Engine): Shared => ({
  engine,
  bindings: new Bindings(engine),
  turns: new Set(),
  chats: new Map(),
  events: new EventEmitter<{ turn: [string | undefined, TurnEnd] }>().setMaxListeners(0),
  hosts: new Set(),
});
