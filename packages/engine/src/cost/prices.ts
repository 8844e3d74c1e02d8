import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import * as z from 'zod/mini';
import { familyOf } from '../catalog/families.ts';
import { type EngineConfig, paysPerToken } from '../config/config.ts';
import type { Cost, Usage } from '../events/events.ts';
import { day } from '../state/prune.ts';
import { StateFile } from '../state/state-file.ts';
import { dollarsFor, type Price } from './cost.ts';

/** By the model's id at its maker. */
export type PriceList = Record<string, Price>;

interface Use {
  account: string;
  model?: string;
  usage: Usage;
  isIncomplete?: boolean;
  /** What it was found to cost at the time. */
  costUsd?: number;
}

const rate = z.number().check(z.gte(0));
const rates = { input: rate, output: rate, cache_read: z.optional(rate), cache_write: z.optional(rate) };
const price = z.object({ ...rates, tiers: z.optional(z.array(z.object({ ...rates, above: z.number() }))) });
const storedSchema = z.object({ at: z.number(), prices: z.record(z.string(), price) });
const patienceMs = 5000;

/** What tokens cost: the user's own prices, and else a client's list, which is kept for programs that have none. */
export class Prices {
  private readonly file: StateFile<z.infer<typeof storedSchema>>;
  private readonly found = new Map<string, Price | undefined>();
  private stored?: z.infer<typeof storedSchema>;
  private source?: () => Promise<PriceList>;
  private asked?: { at: number; answered: Promise<void> };

  constructor(private readonly config: EngineConfig) {
    this.file = new StateFile(join(config.stateDir, 'prices.json'), storedSchema);
  }

  /** It is asked once a day, and only when a price is needed. */
  useList(source: () => Promise<PriceList>): void {
    this.source = source;
  }

  /** To be awaited before prices are looked up. It waits for the client only when no list is stored. */
  async load(): Promise<void> {
    this.remember(this.file.read());
    const isOld = ({ at } = { at: 0 }): boolean => Math.abs(Date.now() - at) > day;
    if (isOld(this.stored) && isOld(this.asked) && this.source)
      this.asked = {
        at: Date.now(),
        answered: Promise.race([this.ask(), sleep(patienceMs, undefined, { ref: false })]),
      };
    if (!this.stored) await this.asked?.answered;
  }

  of(account: string, model: string): Price | undefined {
    const key = `${account}/${model}`;
    if (!this.found.has(key)) this.found.set(key, this.lookUp(account, model));
    return this.found.get(key);
  }

  /** Undefined on a subscription. */
  costOf({ account, model, usage, isIncomplete = false, costUsd }: Use): Cost | undefined {
    if (costUsd !== undefined) return { usd: costUsd, isIncomplete };
    if (!paysPerToken(this.config, account)) return undefined;
    const known = model === undefined ? undefined : this.of(account, model);
    return { usd: known && dollarsFor(usage, known), isIncomplete };
  }

  private lookUp(account: string, model: string): Price | undefined {
    const names = [model, familyOf(model)];
    const own = [...names.map((name) => `${account}/${name}`), ...names].map((id) => this.config.models[id]?.cost);
    const listed = Object.entries(this.stored?.prices ?? {}).find(([id]) => spelling(id) === spelling(familyOf(model)));
    return own.find((cost) => cost !== undefined) ?? listed?.[1];
  }

  private async ask(): Promise<void> {
    const prices = await this.source?.().catch(() => undefined);
    if (!prices || Object.keys(prices).length === 0) return;
    this.remember({ at: Date.now(), prices });
    if (this.stored) this.file.write(this.stored);
  }

  private remember(stored: Prices['stored']): void {
    this.stored = stored;
    this.found.clear();
  }
}

/** Versions are written with a dot or a hyphen, and agy adds a word to models that think. */
const spelling = (id: string): string => id.replaceAll('.', '-').replace(/-thinking$/, '');
