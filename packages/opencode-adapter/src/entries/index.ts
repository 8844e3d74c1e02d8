// The package's main entry. OpenCode takes the first export that starts with `create` as the provider's factory.

import type { AgyOptions } from '@opencode-agy/chat';
import { providerOn } from '../provider/provider.ts';
import { openRuntime } from '../runtime.ts';
import type { AgyProvider } from './public.d.ts';

export function createAgyProvider(options: AgyOptions = {}): AgyProvider {
  return providerOn(openRuntime([options]));
}
