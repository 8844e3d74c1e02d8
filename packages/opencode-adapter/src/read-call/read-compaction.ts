import { type History, hashSummary } from '@opencode-agy/chat';
import { withoutOwnLines } from '../write-parts/progress-lines.ts';

const endMark = '</conversation>';

/** Parts a host's request for a summary, which is its last message, from the chat that is to be summarised. */
export function readCompaction(history: History): { history: History; ask: string } {
  const last = (history.entries.at(-1)?.parts ?? []).map((part) => (part.type === 'text' ? part.text : '')).join('\n');
  const earlier = { ...history, entries: history.entries.slice(0, -1) };
  const end = last.lastIndexOf(endMark);
  if (end < 0) return { history: earlier, ask: last.trim() };
  // OpenCode 1 flattens the chat into its request.
  const text = withoutOwnLines(last.slice(0, end));
  const summary = { text, hash: hashSummary(text), answer: () => [] };
  return { history: { ...earlier, summary }, ask: last.slice(end + endMark.length).trim() };
}
