import { readFile } from 'node:fs/promises';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { orUndefined, type Price, type PriceList, type Rates } from '@opencode-agy/engine';
import * as z from 'zod/mini';

/** Resellers list the same models at other prices. */
const makers = ['google', 'anthropic'];

const rate = z.number().check(z.gte(0));
// The catalogue's file, OpenCode 1's API and OpenCode 2 each spell a price in their own way.
const listedRates = z.object({
  input: rate,
  output: rate,
  cache_read: z.optional(rate),
  cache_write: z.optional(rate),
  cache: z.optional(z.object({ read: rate, write: rate })),
  tier: z.optional(z.object({ size: z.number() })),
});
const listedCost = z.union([z.array(listedRates), z.extend(listedRates, { tiers: z.optional(z.array(listedRates)) })]);

/** From the copy of its catalogue that OpenCode 1 keeps. Undefined if there is none. */
export async function cachedPrices(): Promise<PriceList | undefined> {
  const { OPENCODE_MODELS_PATH, XDG_CACHE_HOME } = process.env;
  const path = OPENCODE_MODELS_PATH ?? join(XDG_CACHE_HOME || join(homedir(), '.cache'), 'opencode', 'models.json');
  const text = await readFile(path, 'utf8').catch(() => '');
  const catalogue = orUndefined(() => JSON.parse(text));
  return catalogue && toPriceList(makers.map((id) => ({ id, models: catalogue[id]?.models })));
}

export function toPriceList(providers: { id: string; models?: object }[]): PriceList {
  const models = providers
    .filter(({ id }) => makers.includes(id))
    .flatMap(({ models }) => Object.entries(models ?? {}));
  return Object.fromEntries(
    models.flatMap(([id, model]) => {
      const price = toPrice(model?.cost);
      return price ? [[id, price]] : [];
    }),
  );
}

/** The hosts write 0 for a rate that they do not know. */
function toPrice(given: unknown): Price | undefined {
  const cost = listedCost.safeParse(given).data ?? [];
  const all = Array.isArray(cost) ? cost : [cost, ...(cost.tiers ?? [])];
  const base = all.find(({ tier }) => !tier);
  if (!base?.input) return undefined;
  const tiers = all.flatMap((rates) => (rates.tier ? { ...toRates(rates), above: rates.tier.size } : []));
  return { ...toRates(base), ...(tiers.length > 0 && { tiers }) };
}

const toRates = ({ input, output, cache, cache_read, cache_write }: z.infer<typeof listedRates>): Rates => ({
  input,
  output,
  cache_read: cache_read || cache?.read || undefined,
  cache_write: cache_write || cache?.write || undefined,
});
