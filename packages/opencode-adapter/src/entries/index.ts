// The package's main entry. OpenCode takes the first export that starts with `create` as the provider's factory.
import { providerOn } from '../provider/provider.ts';
import { openRuntime } from '../runtime.ts';
import type { AgyOptions, AgyProvider } from './public.d.ts';

export function createAgyProvider(options: AgyOptions = {}): AgyProvider {
  return providerOn(openRuntime([options]));
}
