import { type Entry, type Part, toContent } from '@opencode-agy/chat';
import { maxLeanBytes } from '@opencode-agy/engine';
import { Failure } from '../format/failure.ts';

const leftOut: Part = { type: 'text', text: '[A message here was too large to pass on.]' };

/** Throws if the last message is too long. One that was refused stays on the screen, and must not block later ones. */
export function withinLimit(entries: Entry[], firstUnanswered: number, lastMessage: number): Entry[] {
  const isTooLong = (start: number): boolean =>
    entries.slice(start).reduce((sum, entry) => sum + textBytes(entry), 0) > maxLeanBytes;
  if (!isTooLong(firstUnanswered)) return entries;
  if (isTooLong(Math.max(firstUnanswered, lastMessage)))
    throw new Failure(
      413,
      'too-large',
      'The new message has more than 4 MB of text. Nothing was sent. Take it back, and have a tool read it.',
    );
  return entries.map((entry, place) =>
    place < firstUnanswered || place >= lastMessage
      ? entry
      : { ...entry, parts: place === firstUnanswered ? [leftOut] : [] },
  );
}

const textBytes = ({ parts }: Entry): number =>
  toContent(parts).reduce((sum, part) => sum + (part.type === 'text' ? Buffer.byteLength(part.text) + 2 : 0), 0);
