import type { Call } from '../read-call/read-call.ts';
import { type History, sha256, textOf } from '../read-call/read-history.ts';
import type { Binding } from './bindings.ts';

export interface Match {
  binding: Binding;
  /** How many of the history's entries its conversation has heard. */
  heard: number;
}

type Screen = Pick<Call, 'sessionId' | 'messageIds'>;

/** The conversation that knows the longest start of this chat and nothing that is no longer on the screen. */
export function bestMatch(bindings: Binding[], history: History, screen: Screen): Match | undefined {
  let best: Match | undefined;
  for (const binding of bindings) {
    const heard = heardBy(binding, history, screen);
    if (heard === undefined || (best && best.heard >= heard)) continue;
    // Callers without a session id share a file when they open with the same words.
    const contested = screen.sessionId === undefined && bindings.length > 1;
    if (!contested || binding.answer === answerHash(history.entries[heard - 1]?.replies.map(textOf).join('') ?? ''))
      best = { binding, heard };
  }
  return best;
}

export const answerTail = 256;

export const answerHash = (answer: string): string => sha256(answer.trimEnd().slice(-answerTail).trim());

function heardBy(binding: Binding, history: History, { messageIds }: Screen): number | undefined {
  const { entries, summary } = history;
  if (binding.linked) return history.firstUnanswered;
  const { hashes, lastMessageId } = binding;
  const knowsIds = messageIds !== undefined && lastMessageId !== undefined;
  const stillShown = knowsIds && messageIds.includes(lastMessageId);
  const isLatest = knowsIds && messageIds.at(-1) === lastMessageId;

  if (summary && binding.compacted?.summary === summary.hash) {
    return stillShown ? keptTail(hashes, entries.slice(0, isLatest ? undefined : -1)) : 0;
  }
  if (binding.summary !== summary?.hash || (knowsIds && !stillShown)) return undefined;
  if (!hashes.every((hash, place) => hash === entries[place]?.hash)) return undefined;
  // The same words again, and no id to prove a retry: the user wants another answer, without the first.
  const isRepeat = hashes.length === entries.length && history.firstUnanswered < entries.length;
  return isRepeat && !knowsIds && !history.asksToGoOn ? undefined : hashes.length;
}

/** OpenCode 1 keeps the last few turns after its summary. They are the end of what the conversation has heard. */
function keptTail(hashes: string[], entries: History['entries']): number | undefined {
  for (let length = Math.min(hashes.length, entries.length); length > 0; length--) {
    if (hashes.slice(-length).every((hash, place) => hash === entries[place]?.hash)) return length;
  }
  return undefined;
}
