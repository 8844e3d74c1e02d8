import type { Adapter } from '../../adapter.ts';
import type { ListedConversation, Reply } from '../protocol.ts';

export interface TuiServer {
  /** Takes a request from the TUI plugin. Only OpenCode 2 carries the result back. */
  onSignal(signal: unknown): Promise<Reply>;
  close(): void;
}

/** What lasts from one request to the next. */
export interface Served {
  adapter: Adapter;
  /** The conversations as they were listed for the first page. */
  listing?: ListedConversation[];
  /** Ends the watch on an account. */
  watches: Map<string, () => void>;
}

/** The server plugin's side of the dialog and the sidebar. The rest of it is loaded by the first request. */
export function serveTui(loadAdapter: () => Promise<Adapter>): TuiServer {
  let served: Served | undefined;
  return {
    async onSignal(signal) {
      const [{ answer }, adapter] = await Promise.all([import('./answer.ts'), loadAdapter()]);
      served ??= { adapter, watches: new Map() };
      return answer(served, signal);
    },
    close() {
      for (const stop of served?.watches.values() ?? []) stop();
    },
  };
}
