// The package's main entry. OpenCode takes the first export that starts with `create` as the provider's factory.
import type { GivenOptions } from '../options/schema.ts';
import { type AgyProvider, providerOn } from '../provider/provider.ts';
import { openRuntime } from '../runtime.ts';

export { AgyError } from '@opencode-agy/engine';

/** agy as an AI SDK provider. It starts nothing until a model is called, and a bad option fails that call. */
export function createAgyProvider(options: GivenOptions = {}): AgyProvider {
  return providerOn(openRuntime([options]));
}
