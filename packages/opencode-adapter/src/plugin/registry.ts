// A host runs the plugin once for each directory, and OpenCode 2 imports it afresh each time. They share one agy here.
import { version } from '../../../../package.json';
import type { Adapter } from '../adapter.ts';
import type { Host } from '../host.ts';

type Shared = Pick<Adapter, 'chats' | 'sessions'>;

interface Entry extends Shared {
  /** The plugin instances that are using it. */
  hosts: Set<Host>;
}

const name = Symbol.for(`opencode-agy.registry@${version}`);
const registry: Map<string, Entry> = Reflect.get(globalThis, name) ?? new Map();
Reflect.set(globalThis, name, registry);

export function share(key: string, host: Host, create: () => Shared): Shared {
  const entry = registry.get(key) ?? { ...create(), hosts: new Set() };
  registry.set(key, entry);
  entry.hosts.add(host);
  return entry;
}

/** A session's event does not say which options its turn runs under. */
export const allShared = (): Shared[] => [...registry.values()];

/** Ends the agy processes that no other directory is using. */
export async function closeHost(host: Host, when: { afterTurns: boolean }): Promise<void> {
  const unused = [...registry.values()].filter(({ hosts }) => hosts.delete(host) && hosts.size === 0);
  await Promise.all(unused.map(({ chats }) => chats.engine.close(when)));
}
