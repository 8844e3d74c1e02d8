import { type Content, checkSize, goOn, messageBudget, orUndefined, type Target } from '@opencode-agy/engine';
import type { Entry, History, UserPart } from '../read-call/read-history.ts';
import { writeSeed } from './seed.ts';
import { toContent } from './to-content.ts';

export interface Draft {
  history: History;
  /** How many entries the conversation has heard, if it is the one that was asked for. */
  heard: number;
  /** Messages that a compaction took off the screen before agy heard them. */
  swallowed: UserPart[];
  imageInput: boolean;
  notice(text: string): void;
}

const maxHistoryImageBytes = 8_000_000;
/** What even a huge new message leaves for the history, by going into a file. */
const leastHistoryBytes = 2000;

/** What agy gets: the new input, after a catch-up or a re-seed if it does not know all that came before. */
export function compose({ history, heard, swallowed, imageInput, notice }: Draft, { isNew, fit }: Target): Content[] {
  const known = isNew ? 0 : heard;
  const firstNew = Math.max(known, history.firstUnanswered);
  const missed = history.entries.slice(known, firstNew);
  const summary = isNew ? history.summary : undefined;
  const waiting = [swallowed, ...history.entries.slice(firstNew).map((entry) => entry.parts)];
  // One that was refused for its size is still on the screen, and must not block all that follow it.
  const input = waiting
    .map((parts) => toContent(parts, imageInput, notice))
    .flatMap((content) => (orUndefined(() => checkSize(content)) === undefined ? refused : content));
  if (missed.length === 0 && !summary) return input.length > 0 ? fit(input) : [...orphanedResults(history), ...goOn];

  const message = input.length > 0 ? fit(input, leastHistoryBytes) : [takeOver];
  const lead = isNew
    ? 'You are joining a chat that has already begun. Below is what was said and done so far.'
    : 'Since your last turn, another model has answered in this chat. Below is what you missed.';
  const seed = writeSeed(lead, summary, missed, messageBudget - checkSize(message));
  if (isNew) notice('⟲ history diverged — new agy conversation seeded');
  else
    notice(
      `⟲ agy was caught up on ${missed.length} ${missed.length === 1 ? 'message' : 'messages'} that it had missed`,
    );
  if (seed.leftOut > 0)
    notice(
      `The chat is longer than one message to agy can be, so ${seed.leftOut} turns from its middle were left out.`,
    );
  const images = imageInput ? newestImages(missed) : [];
  const bridge = `${images.length > 0 ? 'The images above were attached in that record. ' : ''}The new message follows.`;
  return [{ type: 'text', text: seed.text }, ...images, { type: 'text', text: bridge }, ...message];
}

const refused: Content = { type: 'text', text: '[A message here was too large to pass on.]' };
const takeOver: Content = {
  type: 'text',
  text: "The user's last request in that record is not finished. Go on with it, and do not repeat what is done.",
};

/** The results of relayed calls whose turn is gone, after a restart of the caller for one. */
function orphanedResults({ entries }: History): Content[] {
  const replies = entries.at(-1)?.replies.slice(-2) ?? [];
  if (replies.at(-1)?.role !== 'tool') return [];
  const { text } = writeSeed(
    'Below are your last tool calls, which have run.',
    { text: '', hash: '', replies },
    [],
    messageBudget / 2,
  );
  return [{ type: 'text', text }];
}

function newestImages(entries: Entry[]): Content[] {
  const files = entries.flatMap((entry) => entry.parts.filter((part) => part.type === 'file')).slice(-8);
  let room = maxHistoryImageBytes;
  const fits = (part: Content): boolean => {
    if (part.type === 'image') room -= part.data.length;
    return part.type === 'image' && room >= 0;
  };
  return toContent(files, true, () => {})
    .reverse()
    .filter(fits)
    .reverse();
}
