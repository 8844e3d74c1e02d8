// The package's main entry. OpenCode takes the first export that starts with `create` as the provider's factory.

import { type AgyOptions, Chats, readOptions } from '@opencode-agy/chat';
import { SessionNotes } from '../adapter.ts';
import { providerOn } from '../provider/provider.ts';
import type { AgyProvider } from '../provider/public.d.ts';

export function createAgyProvider(given: AgyOptions = {}): AgyProvider {
  const { options, problem } = readOptions(given);
  // An OpenCode without the plugin adds the key from /connect to the options.
  const connectedKey = 'apiKey' in given && typeof given.apiKey === 'string' ? given.apiKey : undefined;
  return providerOn({ chats: new Chats(options), sessions: new SessionNotes(), options, problem, connectedKey });
}
