import type { Options } from '@opencode-agy/chat';
import {
  accountNames,
  allAccounts,
  defaultAccount,
  type Engine,
  groupFamilies,
  type Model,
} from '@opencode-agy/engine';

/** One entry of a host's model picker. */
export interface PickerModel {
  name: string;
  variants: Record<string, { agyModelId: string }>;
  limit: { context: number; output: number };
}

/** agy has no output cap to set. The hosts subtract this from the context to decide when to compact. */
const outputLimit = 32_000;

/** Every account's cached models. `named` are ids that the user's config mentions, which pass through as they are. */
export function pickerModels(engine: Engine, options: Options, named: string[] = []): Record<string, PickerModel> {
  const entries: Record<string, Pick<PickerModel, 'name' | 'variants'>> = {};
  for (const account of accountNames(options)) {
    const [prefix, suffix] = account === defaultAccount ? ['', ''] : [`${account}/`, ` (${account})`];
    const listed = configModels(engine.catalog.cached(account)?.models ?? []);
    for (const [id, { name, variants = {} }] of Object.entries(listed))
      entries[prefix + id] = { name: name + suffix, variants };
  }
  for (const id of [...named, ...Object.keys(options.models)]) entries[id] ??= { name: id, variants: {} };
  return Object.fromEntries(
    Object.entries(entries).map(([id, { name, variants }]) => {
      const override = options.models[id];
      const context = engine.catalog.contextSize(id.slice(id.indexOf('/') + 1));
      const limit = { context, output: outputLimit, ...override?.limit };
      return [id, { name: override?.name ?? name, variants: { ...variants, ...override?.variants }, limit }];
    }),
  );
}

/** One account's models, as `provider.agy.models` has them: efforts are variants of one entry. */
export function configModels(models: Model[]): Record<string, { name: string; variants?: PickerModel['variants'] }> {
  const families = groupFamilies(models).map(({ id, name, efforts }) => {
    const variants = Object.entries(efforts).map(([effort, agyModelId]) => [effort, { agyModelId }]);
    return [id, variants.length > 0 ? { name, variants: Object.fromEntries(variants) } : { name }];
  });
  return { default: { name: "agy's default" }, ...Object.fromEntries(families) };
}

/** Settles when each account that had no list has one or has failed. Stale lists are refreshed behind. */
export async function discoverModels(engine: Engine, connectedKey?: string): Promise<void> {
  const { config, catalog } = engine;
  await Promise.allSettled(allAccounts(config, connectedKey).map((account) => catalog.models(account)));
}
