import type { LanguageModelV3Message, LanguageModelV3Prompt } from '@ai-sdk/provider';
import { type Entry, type History, hashParts, hashSummary, type Part } from '@opencode-agy/chat';
import { wakeText } from '../host.ts';
import * as wording from './host-wording.ts';
import { readAnswer } from './read-answer.ts';
import type { Call } from './read-call.ts';

type Source = Pick<Call, 'prompt' | 'hostVersion' | 'messageIds' | 'typedTexts'>;

/** The chat without what the host writes in the user's name, and each entry's place in the prompt. */
export function readHistory(source: Source): { history: History; places: number[] } {
  const { prompt, hostVersion, messageIds, typedTexts = [] } = source;
  const inOpenCode = hostVersion !== undefined;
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
  const nextAnswer = (): Entry['answer'] => {
    const own: LanguageModelV3Message[] = [];
    replies = own;
    return () => readAnswer(own, inOpenCode);
  };
  for (let index = 0; index < prompt.length; index++) {
    const message = prompt[index];
    if (!message || message.role === 'system') continue;
    const first = message.role === 'user' ? message.content[0] : undefined;
    const opening = inOpenCode && first?.type === 'text' && !typedTexts.includes(first.text) ? first.text : '';
    if (opening === wakeText) continue;
    history.asksToGoOn = false;
    if (message.role !== 'user' || (prompt[index - 1]?.role === 'tool' && wording.toolMedia.test(opening))) {
      replies.push(message);
      history.firstUnanswered = entries.length;
      continue;
    }
    const next = prompt[index + 1];
    const isFirst = entries.length === 0 && !history.summary;
    if (isFirst && opening.startsWith(wording.checkpoint)) {
      const summary = /<summary>([\s\S]*?)<\/summary>/.exec(opening)?.[1] ?? opening;
      history.summary = { text: opening, hash: hashSummary(summary), answer: nextAnswer() };
      // With nothing after it, the checkpoint holds a prompt that still wants its answer.
      history.asksToGoOn = true;
    } else if (isFirst && opening === wording.summaryQuestion && next?.role === 'assistant') {
      const text = next.content.map((part) => (part.type === 'text' ? part.text : '')).join('');
      history.summary = { text, hash: hashSummary(text), answer: nextAnswer() };
      index++;
    } else if (wording.goOnRequests.includes(opening)) history.asksToGoOn = true;
    // The plugin lets OpenCode 1 invent this turn only when the compaction has taken a prompt off the screen.
    else if (opening.startsWith(wording.inventedTurn)) history.asksToGoOn = messageIds !== undefined;
    else if (opening === wording.userCommandMark && prompt[index + 2]?.role === 'tool') {
      places.push(index);
      entries.push({ ...userCommand(prompt.slice(index + 1, index + 3)), answer: nextAnswer() });
      index += 2;
    } else {
      const parts = inOpenCode ? userWritten(message.content, source) : message.content;
      if (parts.length === 0) continue;
      places.push(index);
      entries.push({ parts, hash: hashParts(parts, { filesByName: inOpenCode }), answer: nextAnswer() });
    }
  }
  return { history, places };
}

/** OpenCode 1 appends its reminders to the user's message, and OpenCode 2 sends them as messages of their own. */
function userWritten(content: Part[], { hostVersion, typedTexts }: Source): Part[] {
  return content.flatMap((part, place): Part | [] => {
    if (part.type !== 'text' || typedTexts?.includes(part.text)) return part;
    const withheld = wording.withheldFile.exec(part.text);
    if (withheld) return { type: 'withheld', filename: withheld[1], isImage: withheld[2] === 'image' };
    if (!wording.reminder.test(part.text)) return part;
    const queued = wording.queuedWrapper.exec(part.text)?.[1];
    if (queued !== undefined) return { type: 'text', text: queued };
    return (hostVersion === 1 ? place > 0 : content.length === 1) ? [] : part;
  });
}

/** The user's own `!command`, which OpenCode 1 shows as a tool call. */
function userCommand(messages: LanguageModelV3Prompt): Pick<Entry, 'parts' | 'hash'> {
  let command = '';
  let output = '';
  for (const part of messages.flatMap(({ content }) => (typeof content === 'string' ? [] : [...content]))) {
    if (part.type === 'tool-call')
      command += `I ran this in my shell:\n${(part.input as { command?: string }).command}`;
    if (part.type === 'tool-result' && 'value' in part.output) output += `\n\nIts output:\n${part.output.value}`;
  }
  // The host prunes old tool output, so only the command counts for the hash.
  return { parts: [{ type: 'text', text: command + output }], hash: hashParts([{ type: 'text', text: command }]) };
}
