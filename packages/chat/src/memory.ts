import type { Setup, TurnEnd, TurnRequest } from '@opencode-agy/engine';
import type { Part } from './history/history.ts';

/** What this process remembers of a chat between requests. Losing it costs at most a re-seed. */
export interface ChatMemory {
  /** The notices that stay true, and have been shown. */
  shownNotices: Set<string>;
  model?: string;
  /** As its last turn had it, so that a compaction need not reopen the conversation, and its background work is still heard. */
  setup?: Pick<Setup, 'instructions' | 'tools'> & Pick<TurnRequest, 'onAside'>;
  /** Messages that a compaction took off the screen before agy heard them. */
  unheard: Part[];
  /** The end of its last turn that was done. */
  lastEnd?: TurnEnd;
}

export const emptyMemory = (): ChatMemory => ({ shownNotices: new Set(), unheard: [] });
