/** What OpenCode has of one kind, by name. */
export interface Wanted<Item> {
  items: Map<string, Item>;
  skipped: Skipped[];
}

export interface Skipped {
  name: string;
  /** It completes "Skipped <name>: ". */
  reason: string;
  /** The fault may pass, so an earlier copy stays. */
  keepsCopy?: boolean;
}
