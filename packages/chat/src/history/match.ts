import type { Binding } from './bindings.ts';
import { hashAnswers } from './hashes.ts';
import type { Entry, History } from './history.ts';

export interface Match {
  binding: Binding;
  /** How many of the history's entries its conversation has heard. */
  heard: number;
}

/** The conversation that knows the longest start of this chat and nothing that is no longer on the screen. */
export function bestMatch(bindings: Binding[], history: History): Match | undefined {
  let best: Match | undefined;
  for (const binding of bindings) {
    const heard = heardBy(binding, history);
    if (heard !== undefined && heard > (best?.heard ?? -1)) best = { binding, heard };
  }
  return best;
}

/** How many of the entries of `later` are those of `earlier`. Undefined if it does not show them all. */
export function sharedEntries(earlier: History, later: History): number | undefined {
  const isSameStart = earlier.summary?.hash === later.summary?.hash;
  const byId = isSameStart ? entriesUpTo(later, earlier.messageIds?.at(-1)) : undefined;
  if (byId !== undefined) return byId;
  const { entries } = earlier;
  return entries.every(({ hash }, place) => hash === later.entries[place]?.hash) ? entries.length : undefined;
}

/** A client's plugins rewrite, add and prune messages on their way to the model, so ids count for more than words. */
function entriesUpTo({ entries, messageIds = [] }: History, messageId = ''): number | undefined {
  const place = messageIds.lastIndexOf(messageId);
  if (place < 0 || entries.some(({ id }) => id === undefined)) return undefined;
  const later = new Set<string | undefined>(messageIds.slice(place + 1));
  return entries.findLastIndex(({ id }) => !later.has(id)) + 1;
}

function heardBy(binding: Binding, history: History): number | undefined {
  const { entries, summary, messageIds } = history;
  if (binding.linked) return history.firstUnanswered;
  const { hashes, lastMessageId, answers } = binding;
  const knowsIds = messageIds !== undefined && lastMessageId !== undefined;
  const stillShown = knowsIds && messageIds.includes(lastMessageId);
  const isLatest = knowsIds && messageIds.at(-1) === lastMessageId;
  const byId = entriesUpTo(history, lastMessageId);
  if (summary && binding.compacted?.summary === summary.hash) {
    return stillShown ? (byId ?? keptTail(hashes, entries.slice(0, isLatest ? undefined : -1))) : 0;
  }
  if (binding.summary !== summary?.hash || (knowsIds && !stillShown)) return undefined;
  if (byId !== undefined) return byId;
  if (!hashes.every((hash, place) => hash === entries[place]?.hash)) return undefined;
  // The same words again, and no id to prove a retry: the user wants another answer, without the first.
  const isRepeat = hashes.length === entries.length && history.firstUnanswered < entries.length;
  if (isRepeat && !knowsIds) return history.asksToGoOn ? hashes.length : undefined;
  const isEdited =
    history.answersMayChange && answers?.includes(hashAnswers(entries.slice(0, hashes.length))) === false;
  return isEdited ? undefined : hashes.length;
}

/** A client may keep the last few turns after its summary. They are the end of what the conversation has heard. */
function keptTail(hashes: string[], entries: Entry[]): number | undefined {
  for (let length = Math.min(hashes.length, entries.length); length > 0; length--) {
    if (hashes.slice(-length).every((hash, place) => hash === entries[place]?.hash)) return length;
  }
  return undefined;
}
