import type { TurnEnd } from '@opencode-agy/engine';
import { type ChatMemory, memoryOf, type Runtime } from '../../runtime.ts';
import type { LastTurn, Reply } from '../protocol.ts';

export interface TuiServer {
  /** Takes a request from the TUI plugin. Only OpenCode 2 carries the result back. */
  onSignal(signal: unknown): Promise<Reply>;
  close(): void;
}

/** What lasts from one request to the next. */
export interface Served {
  runtime: Runtime;
  /** By the chat's memory, so that both are forgotten together. */
  lastTurns: WeakMap<ChatMemory, LastTurn>;
  /** Ends the watch on an account. */
  watches: Map<string, () => void>;
}

/** The server plugin's side of the dialog and the sidebar. The rest of it is loaded by the first request. */
export function serveTui(runtime: Runtime): TuiServer {
  const served: Served = { runtime, lastTurns: new WeakMap(), watches: new Map() };
  const onTurn = (sessionId: string | undefined, { outcome, firstTextMs, usage }: TurnEnd): void => {
    const cacheShare = usage.cacheRead && usage.cacheRead / (usage.input + usage.cacheRead);
    if (outcome === 'done') served.lastTurns.set(memoryOf(runtime, sessionId), { firstTextMs, cacheShare });
  };
  runtime.events.on('turn', onTurn);
  return {
    onSignal: async (signal) => (await import('./answer.ts')).answer(served, signal),
    close() {
      runtime.events.off('turn', onTurn);
      for (const stop of served.watches.values()) stop();
    },
  };
}
