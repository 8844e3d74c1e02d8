import type { LanguageModelV3Message, LanguageModelV3Prompt } from '@ai-sdk/provider';
import { chatBegins, type Entry, type History, hashParts, hashSummary, type Part } from '@opencode-agy/chat';
import { wakeText } from '../host.ts';
import * as wording from './host-wording.ts';
import { readAnswer } from './read-answer.ts';
import type { Call } from './read-call.ts';

type Source = Pick<Call, 'prompt' | 'hostVersion' | 'messageIds' | 'promptIds' | 'typedTexts' | 'summary'>;

/** The chat without what the host writes in the user's name, and each entry's place in the prompt. */
export function readHistory(source: Source): { history: History; places: number[] } {
  const { prompt, hostVersion, messageIds } = source;
  const inOpenCode = hostVersion !== undefined;
  const ids = idsByPlace(source);
  const entries: Entry[] = [];
  const places: number[] = [];
  const history: History = {
    entries,
    messageIds,
    firstUnanswered: 0,
    asksToGoOn: false,
    answersMayChange: !inOpenCode,
  };
  let replies: LanguageModelV3Message[] = [];
  /** Messages of a plugin's, which go with the user's next one. */
  let added: Part[] = [];
  const nextAnswer = (): Entry['answer'] => {
    const own: LanguageModelV3Message[] = [];
    replies = own;
    return () => readAnswer(own, inOpenCode);
  };
  const addEntry = (place: number, { parts, hash }: Pick<Entry, 'parts' | 'hash'>): void => {
    places.push(place);
    entries.push({
      id: ids?.get(place) ?? undefined,
      parts: [...added.splice(0), ...parts],
      hash,
      answer: nextAnswer(),
    });
  };
  for (let index = 0; index < prompt.length; index++) {
    const message = prompt[index];
    if (!message || message.role === 'system') continue;
    if (message.role !== 'user' || carriesToolMedia(source, index)) {
      // A program's chat may open with the model's greeting, which needs an entry to stand under.
      if (!inOpenCode && entries.length === 0) addEntry(index, { parts: [chatBegins], hash: hashParts([chatBegins]) });
      replies.push(message);
      history.firstUnanswered = entries.length;
      history.asksToGoOn = false;
      added = [];
      continue;
    }
    const opening = hostsWords(message.content, source);
    if (wording.says(opening, wakeText)) continue;
    if (!opening && ids?.get(index) === null) {
      const waiting = entries.length > history.firstUnanswered ? entries.at(-1)?.parts : undefined;
      (waiting ?? added).push(...userWritten(message.content, source));
      continue;
    }
    history.asksToGoOn = false;
    const next = prompt[index + 1];
    const isFirst = entries.length === 0 && !history.summary;
    if (isFirst && opening.startsWith(wording.checkpoint)) {
      const summary = /<summary>([\s\S]*?)<\/summary>/.exec(opening)?.[1] ?? opening;
      history.summary = { text: opening, hash: hashSummary(summary), answer: nextAnswer() };
      // With nothing after it, the checkpoint holds a prompt that still wants its answer.
      history.asksToGoOn = true;
    } else if (isFirst && opening === wording.summaryQuestion && next?.role === 'assistant') {
      const text = source.summary ?? next.content.map((part) => (part.type === 'text' ? part.text : '')).join('');
      history.summary = { text, hash: hashSummary(text), answer: nextAnswer() };
      index++;
    } else if (wording.goOnRequests.some((words) => wording.says(opening, words))) history.asksToGoOn = true;
    // The plugin lets OpenCode 1 invent this turn only when the compaction has taken a prompt off the screen.
    else if (opening.startsWith(wording.inventedTurn)) history.asksToGoOn = messageIds !== undefined;
    else if (wording.says(opening, wording.userCommandMark) && prompt[index + 2]?.role === 'tool') {
      addEntry(index, userCommand(prompt.slice(index + 1, index + 3)));
      index += 2;
    } else {
      const parts = inOpenCode ? userWritten(message.content, source) : message.content;
      if (parts.length > 0) addEntry(index, { parts, hash: hashParts(parts, { filesByName: inOpenCode }) });
    }
  }
  return { history, places };
}

/** A prompt has no ids, so the plugin lists them in its order. A list of another length is not trusted. */
function idsByPlace(source: Source): Map<number, string | null> | undefined {
  const { prompt, promptIds } = source;
  if (!promptIds) return undefined;
  const places = prompt.flatMap(({ role }, place) =>
    role === 'user' && !carriesToolMedia(source, place) ? place : [],
  );
  if (places.length !== promptIds.length) return undefined;
  return new Map(places.map((place, count) => [place, promptIds[count] ?? null]));
}

function carriesToolMedia({ prompt, hostVersion, typedTexts }: Source, place: number): boolean {
  const first = hostVersion && prompt[place - 1]?.role === 'tool' ? prompt[place]?.content[0] : undefined;
  const text = typeof first === 'object' && first.type === 'text' ? first.text : '';
  return wording.toolMedia.test(text) && !typedTexts?.includes(text);
}

/** The text by which a message is the host's own, or else nothing. A plugin may have put a part before it. */
function hostsWords(content: Part[], { hostVersion, typedTexts, promptIds }: Source): string {
  const candidates = hostVersion ? content.slice(0, promptIds ? undefined : 1) : [];
  const texts = candidates.flatMap((part) => (part.type === 'text' ? part.text : []));
  const isHosts = (text: string): boolean => wording.isHostsMessage(text) || wording.says(text, wakeText);
  return texts.find((text) => isHosts(text) && !typedTexts?.includes(text)) ?? '';
}

/** OpenCode 1 appends its reminders to the user's message, and OpenCode 2 sends them as messages of their own. */
function userWritten(content: Part[], { hostVersion, typedTexts }: Source): Part[] {
  return content.flatMap((part, place): Part | [] => {
    if (part.type !== 'text' || typedTexts?.includes(part.text)) return part;
    const withheld = wording.withheldFile.exec(part.text);
    if (withheld) return { type: 'withheld', filename: withheld[1], isImage: withheld[2] === 'image' };
    if (wording.mention.test(part.text)) return [];
    if (!wording.reminder.test(part.text)) return part;
    const queued = wording.queuedWrapper.exec(part.text)?.[1];
    if (queued !== undefined) return { type: 'text', text: queued };
    return (hostVersion === 1 ? place > 0 : content.length === 1) ? [] : part;
  });
}

/** The user's own `!command`, or a `/command` that ran in a subagent. OpenCode 1 shows both as a tool call. */
function userCommand(messages: LanguageModelV3Prompt): Pick<Entry, 'parts' | 'hash'> {
  let command = '';
  let output = '';
  for (const part of messages.flatMap(({ content }) => (typeof content === 'string' ? [] : [...content]))) {
    if (part.type === 'tool-call') {
      const input = part.input as { command?: string; description?: string };
      command +=
        part.toolName === 'task'
          ? `I had a subagent run /${input.command} (${input.description}).`
          : `I ran this in my shell:\n${input.command}`;
    }
    if (part.type === 'tool-result' && 'value' in part.output) output += `\n\nIts output:\n${part.output.value}`;
  }
  // The host prunes old tool output, so only the command counts for the hash.
  return { parts: [{ type: 'text', text: command + output }], hash: hashParts([{ type: 'text', text: command }]) };
}
