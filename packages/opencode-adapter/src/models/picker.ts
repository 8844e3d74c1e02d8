import type { Options } from '@opencode-agy/chat';
import {
  accountNames,
  type Catalog,
  defaultAccount,
  efforts,
  familyOf,
  groupFamilies,
  type Model,
  routedName,
  seesImages,
} from '@opencode-agy/engine';

/** One entry of a host's model picker. */
export interface PickerModel {
  name: string;
  variants: Record<string, { agyModelId: string }>;
  limit: { context: number; output: number };
  input: ('text' | 'image' | 'pdf')[];
}

/** agy has no output cap to set. The hosts subtract this from the context to decide when to compact. */
const outputLimit = 32_000;

/** Every account's cached models. `named` are ids that the user has asked for, which pass through as they are. */
export function pickerModels(catalog: Catalog, options: Options, named: string[]): Record<string, PickerModel> {
  const entries: Record<string, Pick<PickerModel, 'name' | 'variants'>> = {};
  for (const account of accountNames(options)) {
    const listed = configModels(catalog.cached(account)?.models ?? []);
    for (const [id, { name, variants = {} }] of Object.entries(listed)) {
      if (account === defaultAccount) entries[id] = { name: routedName(options, catalog, { id, name }), variants };
      else entries[`${account}/${id}`] = { name: `${name} (${account})`, variants };
    }
  }
  for (const id of named) entries[id] ??= { name: id, variants: anyEffort(bareId(id)) };
  for (const id of Object.keys(options.models)) entries[id] ??= { name: id, variants: {} };
  return Object.fromEntries(
    Object.entries(entries).map(([id, { name, variants }]) => {
      const override = options.models[id];
      const context = catalog.contextSize(bareId(id));
      const limit = { context, output: outputLimit, ...override?.limit };
      const input: PickerModel['input'] = ['text'];
      if (seesImages(id) && options.imageInput) input.push('image');
      if (seesImages(id)) input.push('pdf');
      return [id, { name: override?.name ?? name, variants: { ...variants, ...override?.variants }, limit, input }];
    }),
  );
}

/** One account's models, as `provider.agy.models` has them: efforts are variants of one entry. */
export function configModels(models: Model[]): Record<string, { name: string; variants?: PickerModel['variants'] }> {
  const families = groupFamilies(models).map(({ id, name, efforts: offered }) => {
    const variants = Object.entries(offered).map(([effort, agyModelId]) => [effort, { agyModelId }]);
    return [id, variants.length > 0 ? { name, variants: Object.fromEntries(variants) } : { name }];
  });
  return { default: { name: "agy's default" }, ...Object.fromEntries(families) };
}

/** Without its account. */
const bareId = (id: string): string => id.slice(id.indexOf('/') + 1);

/** For a model that agy has not listed, whose efforts are not known. */
const anyEffort = (id: string): PickerModel['variants'] =>
  Object.fromEntries(familyOf(id) === id ? efforts.map((effort) => [effort, { agyModelId: `${id}-${effort}` }]) : []);
