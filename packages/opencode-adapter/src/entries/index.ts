// The package's main entry. OpenCode takes the first export that starts with `create` as the provider's factory.

import { badOptions, Chats, readOptions } from '@opencode-agy/chat';
import { AgyError } from '@opencode-agy/engine';
import { SessionNotes } from '../adapter.ts';
import { checkCallbacks } from '../provider/check-callbacks.ts';
import { providerOn } from '../provider/provider.ts';
import type * as published from '../public.d.ts';

export const createAgyProvider: typeof published.createAgyProvider = ({ onPermission, onQuestion, ...given } = {}) => {
  const { options, problems } = readOptions(given);
  const callbacks = { onPermission, onQuestion };
  return providerOn({
    ...{ chats: new Chats(options), sessions: new SessionNotes(), options, callbacks },
    problem: badOptions([...problems, ...checkCallbacks(callbacks, options)]),
    // An OpenCode without the plugin adds the key from /connect to the options.
    connectedKey: 'apiKey' in given && typeof given.apiKey === 'string' ? given.apiKey : undefined,
  });
};

export const findAgyError: typeof published.findAgyError = (error) =>
  [error, error instanceof Error && error.cause].find((candidate) => AgyError.is(candidate));
