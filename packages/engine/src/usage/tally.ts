import { addCost } from '../cost/cost.ts';
import type { AgyErrorKind } from '../errors/agy-error.ts';
import type { Cost, Usage } from '../events/events.ts';
import type { RequestRecord } from './request-row.ts';

export interface Summary {
  requests: number;
  cancelled: number;
  errors: number;
  errorKinds: Partial<Record<AgyErrorKind, number>>;
  tokens: Omit<Usage, 'context' | 'isEstimate'>;
  /** Missing when all of it was on a subscription. */
  cost?: Cost;
  /** The part of all input that was read from the cache, from 0 to 1. */
  cacheShare: number;
  /** Of the turns that were done: a Stop or a refusal says nothing about speed. */
  latencyMs?: Spread;
  firstTextMs?: Spread;
}

interface Spread {
  median: number;
  p95: number;
}

/** Adds up requests without keeping them. */
export class Tally {
  private readonly counts = { requests: 0, cancelled: 0, errors: 0 };
  private readonly errorKinds = new Map<AgyErrorKind, number>();
  private readonly tokens = { input: 0, cacheRead: 0, cacheWrite: 0, output: 0, thinking: 0 };
  private readonly latencies: number[] = [];
  private readonly firstTexts: number[] = [];
  private cost?: Cost;

  add({ outcome, errorKind = 'failed', usage, latencyMs, firstTextMs }: RequestRecord, cost?: Cost): void {
    const { counts } = this;
    counts.requests++;
    if (outcome === 'done') this.latencies.push(latencyMs);
    if (outcome === 'cancelled') counts.cancelled++;
    if (outcome === 'failed') {
      counts.errors++;
      this.errorKinds.set(errorKind, (this.errorKinds.get(errorKind) ?? 0) + 1);
    }
    if (firstTextMs !== undefined) this.firstTexts.push(firstTextMs);
    this.addUse(usage, cost);
  }

  /** Tokens that belong to no request of ours. */
  addUse(usage: Usage, cost: Cost | undefined): void {
    const { tokens } = this;
    this.cost = addCost(this.cost, cost);
    tokens.input += usage.input;
    tokens.cacheRead += usage.cacheRead;
    tokens.cacheWrite += usage.cacheWrite;
    tokens.output += usage.output;
    tokens.thinking += usage.thinking;
  }

  summary(): Summary {
    const { input, cacheRead } = this.tokens;
    return {
      ...this.counts,
      errorKinds: Object.fromEntries(this.errorKinds),
      tokens: { ...this.tokens },
      cost: this.cost,
      cacheShare: cacheRead && cacheRead / (input + cacheRead),
      latencyMs: spread(this.latencies),
      firstTextMs: spread(this.firstTexts),
    };
  }
}

function spread(samples: number[]): Spread | undefined {
  if (samples.length === 0) return undefined;
  const sorted = new Uint32Array(samples).sort();
  const rank = (share: number): number => sorted[Math.ceil(share * sorted.length) - 1] ?? 0;
  return { median: rank(0.5), p95: rank(0.95) };
}
