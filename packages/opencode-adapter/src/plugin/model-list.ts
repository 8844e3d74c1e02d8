import { accountNames, allAccounts, Catalog, Installation } from '@opencode-agy/engine';
import { type PickerModel, pickerModels } from '../models/picker.ts';
import type { Instance } from './instance.ts';

/** The models that the plugin offers. They come from agy's stored lists, so that a host's start need not wait for it. */
export class ModelList {
  /** Some account had no list when the plugin started. */
  readonly startedWithoutList: boolean;
  /** Settles when each account that had no list has one or has failed. Stale lists are refreshed behind. */
  readonly discovered: Promise<void>;
  private catalog: Catalog;
  private stopListening?: () => void;

  /** `named` are the ids that the user has asked for, which are offered whether agy has listed them or not. */
  constructor(
    private readonly instance: Instance,
    readonly named: string[],
    onChange: () => void,
  ) {
    const { options } = instance;
    this.catalog = new Catalog(options.stateDir, new Installation(options));
    instance.onLoad = ({ chats }) => {
      this.catalog = chats.engine.catalog;
      this.stopListening = this.catalog.onChange(onChange);
    };
    const lists = accountNames(options).map((account) => this.catalog.cached(account));
    this.startedWithoutList = lists.includes(undefined);
    this.discovered = lists.some((list) => !list || list.stale) ? this.discover() : Promise.resolve();
  }

  entries(): Record<string, PickerModel> {
    return pickerModels(this.catalog, this.instance.options, this.named);
  }

  /** An account that uses the key from /connect can be listed only once the host has handed that over. */
  async discover(): Promise<void> {
    const { options, connectedKey } = await this.instance.adapter();
    await Promise.allSettled(allAccounts(options, connectedKey).map((account) => this.catalog.models(account)));
  }

  close(): void {
    this.stopListening?.();
  }
}
