import type { Rates } from '../config/config.ts';
import type { Cost, Usage } from '../events/events.ts';

export interface Price extends Rates {
  /** The rates for a conversation of more than `above` tokens. */
  tiers?: (Rates & { above: number })[];
}

/** Thinking is part of the output. Cached tokens with no rate of their own cost as much as other input. */
export function dollarsFor(usage: Usage, price: Price): number {
  const tier = price.tiers?.filter(({ above }) => usage.context > above).sort((a, b) => b.above - a.above)[0];
  const { input, output, cache_read = input, cache_write = input } = tier ?? price;
  const millionths =
    usage.input * input + usage.cacheRead * cache_read + usage.cacheWrite * cache_write + usage.output * output;
  return millionths / 1e6;
}

/** As in `$12.30` and `$0.0042`. Only nothing is shown as 0. */
export function dollars(usd: number): string {
  if (usd > 0 && usd < 0.0001) return '<$0.0001';
  return `$${usd.toFixed(usd === 0 || usd >= 1 ? 2 : usd >= 0.01 ? 3 : 4)}`;
}

/** As in `~$0.159`, with a `+` when something is missing from it. */
export const shortCost = ({ usd, isIncomplete }: Cost): string =>
  usd === undefined ? 'unknown' : `~${dollars(usd)}${isIncomplete ? '+' : ''}`;

export const costLegend =
  'Costs are estimates. A + marks one that leaves something out, such as a stopped call or a model with no known price.';

export function describeCost({ usd, isIncomplete }: Cost): string {
  if (usd === undefined) return 'unknown, because no price is known for the model';
  return `${dollars(usd)} (an estimate${isIncomplete ? ', from incomplete usage' : ''})`;
}

/** A sum that lacks a price for some of its parts is incomplete, and one that has none is unknown. */
export function addCost(sum: Cost | undefined, more: Cost | undefined): Cost | undefined {
  if (!sum || !more) return sum ?? more;
  const lacksPrice = sum.usd === undefined || more.usd === undefined;
  const usd = (sum.usd ?? 0) + (more.usd ?? 0);
  return {
    usd: lacksPrice && usd === 0 ? undefined : usd,
    isIncomplete: lacksPrice || sum.isIncomplete || more.isIncomplete,
  };
}
