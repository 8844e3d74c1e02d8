import { createHash } from 'node:crypto';
import type { LanguageModelV3FilePart, LanguageModelV3Message, LanguageModelV3TextPart } from '@ai-sdk/provider';
import type { Call } from './read-call.ts';

export type UserPart = LanguageModelV3TextPart | LanguageModelV3FilePart;

/** Something that the user wrote, attached or ran, and what came in answer. */
export interface Entry {
  parts: UserPart[];
  hash: string;
  /** Its place in the prompt. */
  index: number;
  replies: LanguageModelV3Message[];
}

/** A chat as the user sees it, without the messages that the host writes in the user's name. */
export interface History {
  /** What a compaction left of the earlier chat. */
  summary?: { text: string; hash: string; replies: LanguageModelV3Message[] };
  entries: Entry[];
  /** The first of the entries at the end that have no answer. */
  firstUnanswered: number;
  /** The prompt ends with a host's request to finish an interrupted turn. */
  asksToGoOn: boolean;
}

const reminder = /^<system-(reminder|update)>\n/;
const goOnRequest =
  /^(The previous response was interrupted\. Continue|The server restarted while you were working\.|Your last response hit the output token limit)/;
const inventedTurn = 'Continue if you have next steps, or stop and ask for clarification';
const queuedWrapper =
  /^<system-reminder>\nThe user sent the following message:\n([\s\S]*)\n\nPlease address this message/;
/** What a host puts in place of an attachment that the model cannot take. */
export const unreadable = /^ERROR: Cannot read (?:"(.*)"|\w+) \(this model does not support (\w+) input\)/;

export const sha256 = (text: string): string => createHash('sha256').update(text).digest('base64url');

export function readHistory({
  prompt,
  hostVersion,
  messageIds,
}: Pick<Call, 'prompt' | 'hostVersion' | 'messageIds'>): History {
  const history: History = { entries: [], firstUnanswered: 0, asksToGoOn: false };
  const { entries } = history;
  for (let index = 0; index < prompt.length; index++) {
    const message = prompt[index];
    if (!message || message.role === 'system') continue;
    history.asksToGoOn = false;
    if (
      message.role !== 'user' ||
      (hostVersion && prompt[index - 1]?.role === 'tool' && isToolMedia(message.content))
    ) {
      (entries.at(-1) ?? history.summary)?.replies.push(message);
      history.firstUnanswered = entries.length;
      continue;
    }
    let parts = hostVersion ? userWritten(message.content, hostVersion) : message.content;
    const opening = hostVersion && message.content[0]?.type === 'text' ? message.content[0].text : '';
    const next = prompt[index + 1];
    const isFirst = entries.length === 0 && !history.summary;

    if (isFirst && opening.startsWith('<conversation-checkpoint>')) {
      const summary = /<summary>([\s\S]*?)<\/summary>/.exec(opening)?.[1] ?? opening;
      history.summary = { text: opening, hash: summaryHash(summary), replies: [] };
      // With nothing after it, the checkpoint has swallowed a prompt that still wants its answer.
      history.asksToGoOn = true;
    } else if (isFirst && opening === 'What did we do so far?' && next?.role === 'assistant') {
      history.summary = { text: textOf(next), hash: summaryHash(textOf(next)), replies: [] };
      index++;
    } else if (goOnRequest.test(opening)) history.asksToGoOn = true;
    // The plugin lets OpenCode 1 invent this turn only when the compaction has swallowed a prompt.
    else if (opening.startsWith(inventedTurn)) history.asksToGoOn = messageIds !== undefined;
    else if (parts.length > 0) {
      const ranCommand =
        opening === 'The following tool was executed by the user' && prompt[index + 2]?.role === 'tool';
      if (ranCommand) parts = [userCommand(prompt.slice(index + 1, index + 3), true)];
      // The host prunes old tool output, so only the command counts for the hash.
      const hashed = ranCommand ? [userCommand(prompt.slice(index + 1, index + 3), false)] : parts;
      entries.push({ parts, hash: hashParts(hashed, hostVersion !== undefined), index, replies: [] });
      if (ranCommand) index += 2;
    }
  }
  return history;
}

/** A host's message that carries the images of the tool results before it. */
export const isToolMedia = ([first]: UserPart[]): boolean =>
  first?.type === 'text' && /^Attached (media|image\(s\)) from tool result/.test(first.text);

export const summaryHash = (summary: string): string => sha256(summary.trim());

export function textOf(message: LanguageModelV3Message): string {
  if (message.role === 'system') return message.content;
  return message.content.map((part) => (part.type === 'text' ? part.text : '')).join('');
}

/** OpenCode 1 appends its reminders to the user's message, and OpenCode 2 sends them as messages of their own. */
function userWritten(content: UserPart[], hostVersion: 1 | 2): UserPart[] {
  return content.flatMap((part, place) => {
    if (part.type !== 'text' || !reminder.test(part.text)) return part;
    const queued = queuedWrapper.exec(part.text)?.[1];
    if (queued !== undefined) return { type: 'text', text: queued };
    return (hostVersion === 1 ? place > 0 : content.length === 1) ? [] : part;
  });
}

function userCommand(messages: LanguageModelV3Message[], withOutput: boolean): UserPart {
  const lines = messages.flatMap(({ content }) =>
    (typeof content === 'string' ? [] : content).map((part) => {
      if (part.type === 'tool-call') return `I ran this in my shell:\n${(part.input as { command?: string }).command}`;
      return withOutput && part.type === 'tool-result' && 'value' in part.output
        ? `\n\nIts output:\n${part.output.value}`
        : '';
    }),
  );
  return { type: 'text', text: lines.join('') };
}

/** A host swaps an attachment for an error text when the model changes, so there only its name can count. */
function hashParts(parts: UserPart[], inOpenCode: boolean): string {
  const hash = createHash('sha256');
  for (const part of parts) {
    const swapped = part.type === 'text' && inOpenCode ? unreadable.exec(part.text) : null;
    if (swapped) hash.update(`file ${swapped[1] ?? ''}\0`);
    else if (part.type === 'text') hash.update(`text ${part.text.length}\0`).update(part.text);
    else if (inOpenCode) hash.update(`file ${part.filename ?? ''}\0`);
    else hash.update(`file ${part.mediaType}\0`).update(part.data instanceof URL ? part.data.href : part.data);
  }
  return hash.digest('base64url');
}
