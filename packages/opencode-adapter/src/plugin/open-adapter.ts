import { Chats, readOptions } from '@opencode-agy/chat';
import { type Adapter, SessionNotes } from '../adapter.ts';
import type { Host } from '../host.ts';
import { share } from './registry.ts';

/** Later `sources` win. Instances whose options for the chats are equal get the same chats. */
export function openAdapter(sources: unknown[], host: Host): Adapter {
  const { options, problem } = readOptions(...sources);
  const { directory, permissions, toolCards, tools, prewarm, ...ofChats } = options;
  const key = JSON.stringify(
    Object.entries(ofChats)
      .filter(([, value]) => value !== undefined)
      .sort(),
  );
  const { chats, sessions } = share(key, host, () => ({ chats: new Chats(ofChats), sessions: new SessionNotes() }));
  chats.engine.prices.useList(host.prices);
  return { chats, sessions, options, problem, host };
}
