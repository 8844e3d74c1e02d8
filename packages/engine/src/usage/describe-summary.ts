import prettyMs from 'pretty-ms';
import { describeCost } from '../cost/cost.ts';
import type { Summary } from './tally.ts';

/** Labels and values, for the CLI and the dialog. */
export function describeSummary(summary: Summary): [label: string, value: string][] {
  const { requests, cancelled, errors, errorKinds, tokens, cost, cacheShare, latencyMs, firstTextMs } = summary;
  const kinds = Object.entries(errorKinds).map(([kind, amount]) => `${amount} ${kind}`);
  const failures = `${errors} error${errors === 1 ? '' : 's'}${errors ? ` (${kinds.join(', ')})` : ''}`;
  const time = (ms: number): string => prettyMs(ms, { unitCount: 2 });
  const spread = (times: Summary['latencyMs']): string | undefined =>
    times && `${time(times.median)} median, ${time(times.p95)} p95`;
  const input = `${shortCount(tokens.input + tokens.cacheRead)} in (${Math.round(cacheShare * 100)}% from the cache)`;
  return Object.entries({
    Requests: `${requests}, with ${failures} and ${cancelled} stopped`,
    Tokens: `${input}, ${shortCount(tokens.output)} out (${shortCount(tokens.thinking)} thinking)`,
    Cost: cost && describeCost(cost),
    Latency: spread(latencyMs),
    'First text': spread(firstTextMs),
  }).filter((entry): entry is [string, string] => entry[1] !== undefined);
}

/** As in `1.2K`. */
export const shortCount = (amount: number): string =>
  amount.toLocaleString('en', { notation: 'compact', maximumFractionDigits: 1 });
