// A host runs the plugin once for each directory, and OpenCode 2 imports it afresh each time. They share one agy here.
import { Chats, readOptions } from '@opencode-agy/chat';
import { version } from '../../../../package.json';
import { type Adapter, SessionNotes } from '../adapter.ts';
import type { Host } from '../host.ts';

interface Shared extends Pick<Adapter, 'chats' | 'sessions'> {
  /** The plugin instances that are using it. */
  hosts: Set<Host>;
}

const name = Symbol.for(`opencode-agy.registry@${version}`);
const registry: Map<string, Shared> = Reflect.get(globalThis, name) ?? new Map();
Reflect.set(globalThis, name, registry);

/** Later `sources` win. Instances whose options for the chats are equal get the same chats. */
export function openAdapter(sources: unknown[], host: Host): Adapter {
  const { options, problem } = readOptions(...sources);
  const { directory, permissions, toolCards, tools, prewarm, models, ...ofChats } = options;
  const key = JSON.stringify(
    Object.entries(ofChats)
      .filter(([, value]) => value !== undefined)
      .sort(),
  );
  const shared = registry.get(key) ?? { chats: new Chats(ofChats), sessions: new SessionNotes(), hosts: new Set() };
  registry.set(key, shared);
  shared.hosts.add(host);
  return { chats: shared.chats, sessions: shared.sessions, options, problem, host };
}

/** A session's event does not say which options its turn runs under. */
export const allShared = (): Pick<Adapter, 'chats' | 'sessions'>[] => [...registry.values()];

/** Ends the agy processes that no other directory is using. */
export async function closeHost(host: Host, when: { afterTurns: boolean }): Promise<void> {
  const unused = [...registry.values()].filter(({ hosts }) => hosts.delete(host) && hosts.size === 0);
  await Promise.all(unused.map(({ chats }) => chats.engine.close(when)));
}
