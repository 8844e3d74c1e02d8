import { type Options, readOptions } from '@opencode-agy/chat';
import type { Adapter } from '../adapter.ts';
import type { Host } from '../host.ts';
import { closeHost } from './registry.ts';

/**
 * The plugin in one directory. A host's start needs only its options. The chats and the engine are most of our code,
 * and are loaded when something first needs agy.
 */
export class Instance {
  readonly options: Options;
  /** The key from OpenCode's /connect. */
  connectedKey?: string;
  /** Called once, when the adapter has been loaded. */
  onLoad?: (adapter: Adapter) => void;
  private loading?: Promise<Adapter>;

  /** Later `sources` of options win. */
  constructor(
    private readonly sources: unknown[],
    readonly host: Host,
  ) {
    this.options = readOptions(...sources).options;
  }

  async adapter(): Promise<Adapter> {
    this.loading ??= import('./open-adapter.ts').then(({ openAdapter }) => {
      const adapter = openAdapter(this.sources, this.host);
      this.onLoad?.(adapter);
      return adapter;
    });
    return Object.assign(await this.loading, { connectedKey: this.connectedKey });
  }

  /** With `afterTurns` it does not wait for turns that are running, which end agy when they are over. */
  async close({ afterTurns }: { afterTurns: boolean }): Promise<void> {
    const adapter = await this.loading;
    const closed = closeHost(this.host, { afterTurns });
    if (!afterTurns || !adapter?.chats.hasTurns) await closed;
  }
}
