// Our own wording in agy's transcripts. They outlive a release, so these patterns are only ever added to.
import { orUndefined } from '@opencode-agy/engine';
import type { Item } from '../history/record.ts';

const summaryRequest = /^Below is (part \d+ of \d+ of )?a chat that is to be summarised\./;
const recordLead = /^(You are joining a chat that has already begun|Since your last turn, another model has answered)/;
const record =
  /\n<chat_history>\n([\s\S]*?)\n<\/chat_history>\s*(?:(?:The (?:images|files) above [^.]*\. )?The new message follows\.(?:\s*\[The message goes on [^\]]*\])?)?/;
const instructions =
  /^The user's standing instructions for this conversation.*\n<instructions>\n[\s\S]*?\n<\/instructions>\s*/;

/** A seed goes by the chat's first request. A conversation that wrote a summary for us has no name, and is not listed. */
export function nameOf(prompt: string): string | undefined {
  const text = prompt.replace(instructions, '');
  if (summaryRequest.test(text)) return undefined;
  if (!recordLead.test(text)) return text;
  // Only the start of the prompt is given, which may end inside the request.
  const request = /^\{"role":"user","text":"((?:[^"\\\n]|\\[^u]|\\u\w{4})*)/m.exec(text)?.[1];
  return `Continued: ${orUndefined(() => JSON.parse(`"${request ?? 'an earlier chat'}"`))}`;
}

/** What the user wrote, and the earlier messages that were sent along with it. */
export function splitPrompt(prompt: string): { earlier: Item[]; text: string } {
  const text = prompt.replace(instructions, '');
  const found = recordLead.test(text) ? record.exec(text) : undefined;
  if (!found) return { earlier: [], text };
  const items = (found[1] ?? '').split('\n').flatMap((line) => orUndefined(() => JSON.parse(line)) ?? []);
  const earlier = items.filter((item) => typeof item.text === 'string');
  return { earlier, text: text.slice(found.index + found[0].length).trim() };
}
