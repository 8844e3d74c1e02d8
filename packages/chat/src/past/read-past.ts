import {
  type Engine,
  type PastEntry,
  plainText,
  readConversation,
  resolveAccount,
  type Stored,
} from '@opencode-agy/engine';
import type { Item } from '../history/record.ts';
import type { PastRef } from './list-past.ts';
import { joinPrompts, splitPrompt } from './own-words.ts';

export const storedOf = ({ config }: Engine, { id, account, app }: PastRef): Stored => ({
  id,
  app,
  agyDir: resolveAccount(config, account).agyDir,
});

/** A conversation as its user saw it: the earlier chat that a seed carried is messages again. */
export function readPast(engine: Engine, conversation: PastRef, read = readConversation): PastEntry[] {
  return joinPrompts(read(storedOf(engine, conversation))).flatMap((entry) => {
    if (entry.role !== 'user') return entry;
    const { earlier, text } = splitPrompt(engine.conversations.withStagedText(entry.text));
    return [...earlier.flatMap((item) => toEntry(item, entry.at)), { ...entry, text }];
  });
}

function toEntry({ role, text }: Item, at: number | undefined): PastEntry | [] {
  if (role === 'user') return { role, at, text: plainText(text) };
  if (role === 'summary') return { role: 'user', at, text: `A summary of the chat so far:\n\n${plainText(text)}` };
  return role === 'assistant' ? { role, at, text: plainText(text), steps: [] } : [];
}
