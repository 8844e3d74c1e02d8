// agy cuts a long message, and the lean agent has no tool to read one from a file. So it goes in several prompts.
import { randomUUID } from 'node:crypto';
import { type ChatEvent, type ChatRequest, type Chats, type Entry, type Part, toContent } from '@opencode-agy/chat';
import { messageBudget } from '@opencode-agy/engine';
import { Failure } from '../format/failure.ts';

/** It leaves room for the least that a re-seed needs. */
const promptBytes = messageBudget - 5000;
/** A piece leaves room in its prompt for a client's notes. */
const pieceBytes = 140_000;
/** At most four bytes to a character, and up to the end of a line if there is one. */
const piece = /.{1,34999}(?:\n|$)|.{1,35000}/gsu;
/** About a million tokens, which is all that a model can hold. */
const maxBytes = 4 * 1024 * 1024;

const leftOut: Part = { type: 'text', text: '[A message here was too large to pass on.]' };
const moreFollows: Part = {
  type: 'text',
  text: '[The message goes on in the next one. Use no tools, and answer only: ok]',
};

/** A text that no prompt could hold, in pieces. They are the same each time that the client sends it. */
export function inPieces(part: Part): Part[] {
  if (part.type !== 'text' || Buffer.byteLength(part.text) <= pieceBytes) return [part];
  return (part.text.match(piece) ?? []).map((text) => ({ type: 'text', text }));
}

/** Throws if the last message is too long. One that was refused stays on the screen, and must not block later ones. */
export function withinLimit(entries: Entry[], firstUnanswered: number, lastMessage: number): Entry[] {
  const isTooLong = (start: number, end?: number): boolean => {
    const sizes = entries.slice(start, end).map(textBytes);
    return sizes.some((size) => size > promptBytes) || sizes.reduce((sum, size) => sum + size, 0) > maxBytes;
  };
  if (!isTooLong(firstUnanswered)) return entries;
  if (isTooLong(Math.max(firstUnanswered, lastMessage))) {
    const limits = `4 MB of text in all, or ${promptBytes} bytes in one attachment or reminder`;
    throw new Failure(
      413,
      'too-large',
      `The new message has more than ${limits}. Nothing was sent. Take it back, and have a tool read it.`,
    );
  }
  return entries.map((entry, place) =>
    place < firstUnanswered || place >= lastMessage
      ? entry
      : { ...entry, parts: place === firstUnanswered ? [leftOut] : [] },
  );
}

/** `Chats.send`, in as many prompts as the new messages need. */
export function send(chats: Chats, request: ChatRequest): AsyncIterable<ChatEvent[]> {
  const { entries, firstUnanswered } = request.history;
  const breaks: number[] = [];
  let bytes = 0;
  for (const [offset, size] of entries.slice(firstUnanswered).map(textBytes).entries()) {
    bytes += size;
    if (bytes <= promptBytes) continue;
    breaks.push(firstUnanswered + offset);
    bytes = size;
  }
  return breaks.length === 0 ? chats.send(request) : sendInParts(chats, request, breaks);
}

async function* sendInParts(chats: Chats, given: ChatRequest, breaks: number[]): AsyncGenerator<ChatEvent[]> {
  // Only an id ties the parts together, since the client never sees the answers to them.
  const id = (!given.sends && given.id) || `gateway-${randomUUID()}`;
  const history = { ...given.history, answersMayChange: false };
  const request = { ...given, id, history, sends: undefined };
  for (const end of breaks) {
    const entries = history.entries
      .slice(0, end)
      .map((entry, place) => (place < end - 1 ? entry : { ...entry, parts: [...entry.parts, moreFollows] }));
    for await (const events of chats.send({ ...request, jsonSchema: undefined, history: { ...history, entries } })) {
      const last = events.at(-1);
      if (last?.type === 'end' && last.outcome !== 'done') return yield [last];
      yield events.filter(({ type }) => type === 'notice');
    }
  }
  yield* chats.send(request);
}

const textBytes = ({ parts }: Entry): number =>
  toContent(parts).reduce((sum, part) => sum + (part.type === 'text' ? Buffer.byteLength(part.text) + 2 : 0), 0);
