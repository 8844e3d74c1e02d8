import {
  type Content,
  checkSize,
  goOn,
  maxLeanBytes,
  messageBudget,
  orUndefined,
  seesImages,
  type Target,
} from '@opencode-agy/engine';
import type { Entry, History, Part } from './history.ts';
import { isPdf, linkTo, oversize } from './pdfs.ts';
import { type SeedSource, writeSeed } from './seed.ts';
import { type Attachments, toContent } from './to-content.ts';

export interface Draft extends Attachments {
  history: History;
  /** How many entries the conversation has heard, if it is the one that was asked for. */
  heard: number;
  /** Messages that a compaction took off the screen before agy heard them. */
  unheard: Part[];
  /** The lean agent has no tool to read a staged file. */
  readsFiles: boolean;
  notice(text: string): void;
  onReseed?(): void;
}

const maxHistoryImageBytes = 8_000_000;
/** What even a huge new message leaves for the history, by going into a file. */
const leastHistoryBytes = 3000;

/** What agy gets: the new input, after a catch-up or a re-seed if it does not know all that came before. */
export function compose(draft: Draft, target: Target): Content[] {
  const { history, notice } = draft;
  const known = target.isNew ? 0 : draft.heard;
  const firstNew = Math.max(known, history.firstUnanswered);
  const missed = history.entries.slice(known, firstNew);
  const summary = target.isNew ? history.summary : undefined;
  const stage = draft.readsFiles ? (text: string) => target.nameOf(target.stage(text)) : undefined;
  const stagePdf = draft.readsFiles && seesImages(target.model?.id) ? target.stage : undefined;
  const unsent = [draft.unheard, ...history.entries.slice(firstNew).map((entry) => entry.parts)];
  const contents = unsent.map((parts) => toContent(parts, { ...draft, stagePdf }));
  const input = target.merge(withinLimit(contents, !draft.readsFiles));
  // Where no file can hold the rest of a record, it goes with the message, in as many prompts as the two need.
  const fitMessage = stage ? target.fit : (content: Content[]) => content;
  const join: Target['join'] = stage ? target.join : (record, message) => target.fit([...record, ...message]);
  const room = stage ? messageBudget : maxLeanBytes + leastHistoryBytes;
  if (missed.length === 0 && !summary) {
    if (input.length > 0 && !history.hasUnheardResults) return target.fit(input);
    const message = input.length > 0 ? fitMessage(input) : goOn;
    const budget = Math.min(room / 2, room - checkSize(message));
    return join(orphanedResults(history.entries[firstNew - 1], draft, { budget, stage }), message);
  }

  const message = input.length > 0 ? fitMessage(input, leastHistoryBytes) : [takeOver];
  const lead = target.isNew
    ? 'You are joining a chat that has already begun. Below is what was said and done so far.'
    : 'Since your last turn, another model has answered in this chat. Below is what you missed.';
  const pdfs = stagePdf ? newestPdfs(missed, stagePdf) : [];
  const budget = room - checkSize([...pdfs, ...message]);
  const seed = writeSeed({ lead, summary, entries: missed, budget, stage });
  if (target.isNew) draft.onReseed?.();
  const messages = `${missed.length} ${missed.length === 1 ? 'message' : 'messages'}`;
  notice(
    target.isNew
      ? '⟲ history diverged — new agy conversation seeded'
      : `⟲ agy was caught up on ${messages} that it had missed`,
  );
  if (!seed.isWhole)
    notice(
      `The chat is longer than one message to agy can be, so agy got it shortened${stage ? ', and whole as a file that it can search' : ''}.`,
    );
  const files = [...(draft.noImages ? [] : newestImages(missed.flatMap(({ parts }) => parts))), ...pdfs];
  const bridge = `${files.length > 0 ? 'The files above were attached in that record. ' : ''}The new message follows.`;
  return join([{ type: 'text', text: seed.text }, ...files, { type: 'text', text: bridge }], message);
}

/** A message that was refused for its size is still on the screen, and must not block all that follow it. */
function withinLimit(messages: Content[][], isLean: boolean): Content[][] {
  let room = isLean ? maxLeanBytes : Number.POSITIVE_INFINITY;
  const fit = (content: Content[]): Content[] => {
    const bytes = orUndefined(() => checkSize(content, isLean));
    if (bytes === undefined || bytes > room)
      return [{ type: 'text', text: '[A message here was too large to pass on.]' }];
    room -= bytes;
    return content;
  };
  return messages.toReversed().map(fit).reverse();
}

const takeOver: Content = {
  type: 'text',
  text: "The user's last request in that record is not finished. Go on with it, and do not repeat what is done.",
};

/** The results of relayed calls whose turn is gone, after a restart of the client for one. */
function orphanedResults(
  entry: Entry | undefined,
  { noImages }: Attachments,
  room: Pick<SeedSource, 'budget' | 'stage'>,
): Content[] {
  const answer = entry?.answer() ?? [];
  const last = answer.at(-1);
  if (last?.type !== 'result' || last.byAgy) return [];
  const afterCalls = answer.findLastIndex(({ type }) => type !== 'result');
  const lastRound = answer.slice(answer.slice(0, afterCalls + 1).findLastIndex(({ type }) => type !== 'call') + 1);
  const summary = { text: '', hash: '', answer: () => lastRound };
  const lead = 'Below are your last tool calls, which have run.';
  const results = lastRound.flatMap((part) => (part.type === 'result' ? part.content : []));
  const { text } = writeSeed({ lead, summary, entries: [], ...room });
  return [{ type: 'text', text }, ...(noImages ? [] : newestImages(results))];
}

const newestPdfs = (entries: Entry[], stage: Target['stage']): Content[] =>
  entries
    .flatMap(({ parts }) => parts.filter(isPdf))
    .filter((pdf) => !oversize(pdf))
    .slice(-4)
    .map((pdf) => linkTo(pdf, stage));

function newestImages(parts: Part[]): Content[] {
  const files = parts.filter((part) => part.type === 'file' && part.mediaType.startsWith('image/'));
  let room = maxHistoryImageBytes;
  const fits = (part: Content): boolean => {
    if (part.type === 'image') room -= part.data.length;
    return part.type === 'image' && room >= 0;
  };
  return toContent(files.slice(-8)).reverse().filter(fits).reverse();
}
