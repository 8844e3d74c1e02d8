// Our own wording in agy's transcripts. They outlive a release, so these patterns are only ever added to.
import { orUndefined, type PastEntry } from '@opencode-agy/engine';
import type { Item } from '../history/record.ts';

const summaryRequest = /^Below is (part \d+ of \d+ of )?a chat that is to be summarised\./;
const recordLead = /^(You are joining a chat that has already begun|Since your last turn, another model has answered)/;
const record =
  /\n<chat_history>\n([\s\S]*?)\n<\/chat_history>\s*(?:(?:The (?:images|files) above [^.]*\. )?The new message follows\.)?/;
/** What goes before a message to headless agy, in this order. */
const prefaces = [
  /^The user's standing instructions for this conversation.*\n<instructions>\n[\s\S]*?\n<\/instructions>\s*/,
  /^(The standing instructions that the user gave earlier no longer apply\.|Read and follow the instructions in .*staged.*)\s*/,
  /^(The user attached .*\. (View|Read) it with your file tool before you answer: .*\s*)+/,
];
const moreFollows = /\n*\[The message goes on in the next one\. [^\]]*\]$/;
const followUp =
  /^(Your last turn was interrupted\. Go on from where|Your answer reached the output limit\. Go on from|Your answer does not fit the JSON schema: )/;

const withoutPrefaces = (prompt: string): string => prefaces.reduce((text, one) => text.replace(one, ''), prompt);

/** A seed goes by the chat's first request. A conversation that wrote a summary for us has no name, and is not listed. */
export function nameOf(prompt: string): string | undefined {
  const text = withoutPrefaces(prompt);
  if (summaryRequest.test(text)) return undefined;
  if (!recordLead.test(text)) return text;
  // Only the start of the prompt is given, which may end inside the request.
  const request = /^\{"role":"user","text":"((?:[^"\\\n]|\\[^u]|\\u\w{4})*)/m.exec(text)?.[1];
  return `Continued: ${orUndefined(() => JSON.parse(`"${request ?? 'an earlier chat'}"`))}`;
}

/** Leaves out the prompts that only kept a turn going, and makes one of those that carried a single message. */
export function joinPrompts(entries: PastEntry[]): PastEntry[] {
  const joined: PastEntry[] = [];
  let unfinished: PastEntry | undefined;
  for (const entry of entries) {
    if (entry.role !== 'user') joined.push(entry.role === 'assistant' && unfinished ? { ...entry, text: '' } : entry);
    else if (!followUp.test(entry.text)) {
      const text = entry.text.replace(moreFollows, '');
      const prompt = unfinished ?? { ...entry, text };
      if (unfinished) unfinished.text += `\n${text}`;
      else joined.push(prompt);
      unfinished = text === entry.text ? undefined : prompt;
    }
  }
  return joined;
}

/** What the user wrote, and the earlier messages that were sent along with it. */
export function splitPrompt(prompt: string): { earlier: Item[]; text: string } {
  const text = withoutPrefaces(prompt);
  const found = recordLead.test(text) ? record.exec(text) : undefined;
  if (!found) return { earlier: [], text };
  // A record that took several prompts can be broken inside a line.
  const lines = (found[1] ?? '').split(/\n(?=\{"role":)/).map((line) => line.replaceAll('\n', ''));
  const items = lines.flatMap((line) => orUndefined(() => JSON.parse(line)) ?? []);
  const earlier = items.filter((item) => typeof item.text === 'string');
  return { earlier, text: text.slice(found.index + found[0].length).trim() };
}
