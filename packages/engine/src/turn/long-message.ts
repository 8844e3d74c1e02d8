// agy cuts a long message, and the lean agent has no tool to read one from a file. So it goes in several prompts.
import { checkSize } from '../conversations/conversations.ts';
import type { Content } from '../events/events.ts';
import { moreFollows } from '../events/follow-ups.ts';

/** Well under agy's limit, since instructions or a schema may be added to a prompt. */
const promptBytes = 140_000;
/** At most four bytes to a character, and up to the end of a line if there is one. */
const piece = /.{1,34999}(?:\n|$)|.{1,35000}/gsu;

export function inPrompts(content: Content[]): Content[][] {
  let prompt: Content[] = [];
  const prompts = [prompt];
  let bytes = 0;
  for (const part of content.flatMap(inPieces)) {
    const size = checkSize([part]);
    if (bytes > 0 && bytes + size > promptBytes) {
      prompt.push(...moreFollows);
      prompt = [];
      prompts.push(prompt);
      bytes = 0;
    }
    prompt.push(part);
    bytes += size;
  }
  return prompts;
}

function inPieces(part: Content): Content[] {
  if (part.type !== 'text' || Buffer.byteLength(part.text) <= promptBytes) return [part];
  return (part.text.match(piece) ?? []).map((text) => ({ type: 'text', text }));
}
