import { join } from 'node:path';
import * as z from 'zod/mini';
import type { Account } from '../accounts/account.ts';
import { accountFlags } from '../accounts/account-home.ts';
import { withAdviceFor } from '../accounts/advice.ts';
import { classify, isKnownFailure } from '../errors/classify.ts';
import { inspectBinary } from '../process/binary.ts';
import type { Installation } from '../process/installation.ts';
import { runToEnd } from '../process/run-to-end.ts';
import { day } from '../state/prune.ts';
import { StateFile } from '../state/state-file.ts';
import { familyOf, type Model } from './families.ts';
import { parseModels } from './parse-models.ts';

const listSchema = z.object({
  fetchedAt: z.number(),
  binary: z.object({ path: z.string(), fingerprint: z.string() }),
  models: z.array(z.object({ id: z.string(), name: z.string() })),
});

export interface ModelList {
  models: Model[];
  fetchedAt: number;
  /** Older than a day, or listed by another build of agy. */
  stale: boolean;
}

/** Each account's models, as agy last listed them. */
export class Catalog {
  private readonly running = new Map<string, Promise<Model[]>>();
  private readonly listeners = new Set<() => void>();
  private readonly sizeFile: StateFile<Record<string, number>>;
  private sizes?: Record<string, number>;

  constructor(
    private readonly stateDir: string,
    private readonly installation: Installation,
  ) {
    this.sizeFile = new StateFile(join(stateDir, 'context-sizes.json'), z.record(z.string(), z.number()));
  }

  cached(account: string): ModelList | undefined {
    const stored = this.file(account).read();
    if (!stored) return undefined;
    const { models, fetchedAt, binary } = stored;
    const replaced = inspectBinary(binary.path)?.fingerprint !== binary.fingerprint;
    return { models, fetchedAt, stale: replaced || Math.abs(Date.now() - fetchedAt) > day };
  }

  /** The cached list at once, refreshed behind if it is stale. Waits for agy only when there is none. */
  async models(account: Account): Promise<Model[]> {
    const cached = this.cached(account.name);
    if (!cached) return this.refresh(account);
    if (cached.stale) this.refresh(account).catch(() => {});
    return cached.models;
  }

  /** A failure leaves the last good list in place. */
  refresh(account: Account): Promise<Model[]> {
    const running =
      this.running.get(account.name) ?? this.list(account).finally(() => this.running.delete(account.name));
    this.running.set(account.name, running);
    return running;
  }

  /** agy compacts by itself well below the size that it reports. */
  contextSize(model: string): number {
    this.sizes ??= this.sizeFile.read() ?? {};
    return this.sizes[familyOf(model)] ?? 1_048_576;
  }

  noteContextSize(model: string, size: number): void {
    if (size === this.contextSize(model)) return;
    this.sizes = { ...this.sizeFile.read(), [familyOf(model)]: size };
    this.sizeFile.write(this.sizes);
    this.announce();
  }

  /** Returns the way to stop listening. */
  onChange(listener: () => void): () => void {
    this.listeners.add(listener);
    return () => this.listeners.delete(listener);
  }

  private async list(account: Account): Promise<Model[]> {
    const binary = await this.installation.binary();
    const launch = this.installation.launch(binary, account, [...accountFlags(account), 'models']);
    const { stdout, failure } = await runToEnd(launch, 15_000);
    const models = parseModels(stdout);
    if (models.length === 0) throw withAdviceFor(account, isKnownFailure(stdout) ? classify(stdout) : failure);
    this.file(account.name).write({ fetchedAt: Date.now(), binary, models });
    this.announce();
    return models;
  }

  private announce(): void {
    for (const listener of this.listeners) listener();
  }

  private file(account: string): StateFile<z.infer<typeof listSchema>> {
    return new StateFile(join(this.stateDir, 'models', `${account}.json`), listSchema);
  }
}
