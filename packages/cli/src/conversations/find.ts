import { resolve } from 'node:path';
import { type Chats, listPast, nameOf, type PastConversation, readPast, storedOf } from '@opencode-agy/chat';
import { isInside, mentionsFolder, oneLine, readWords, realPath } from '@opencode-agy/engine';
import { badInput } from '../errors/errors.ts';

interface Search {
  words: string[];
  folder?: string;
  accounts: string[];
  limit: number;
}

/** The newest that match. A transcript is read only when the listing does not settle the matter. */
export async function search(chats: Chats, { words, folder, accounts, limit }: Search): Promise<PastConversation[]> {
  const wanted = words.map(fold);
  const folders = folder === undefined ? undefined : [...new Set([resolve(folder), realPath(resolve(folder))])];
  const isFiltered = wanted.length > 0 || folders !== undefined;
  const found: PastConversation[] = [];
  for (const conversation of await listPast(chats, isFiltered ? Number.POSITIVE_INFINITY : limit)) {
    if (found.length >= limit) break;
    const { account, directory, title } = conversation;
    if (!accounts.includes(account)) continue;
    const isIn = (path: string): boolean =>
      directory ? isInside(path, directory) : mentionsFolder(storedOf(chats.engine, conversation), path);
    if (folders?.some(isIn) === false) continue;
    const missing = wanted.filter((word) => !fold(title).includes(word));
    const said = missing.length > 0 ? readPast(chats.engine, conversation, readWords) : [];
    const texts = said.map(({ text }) => fold(text));
    if (missing.every((word) => texts.some((text) => text.includes(word)))) found.push(conversation);
  }
  return found;
}

/** An accented letter can be one character or two. */
const fold = (text: string): string => text.normalize().toLowerCase();

/** The one conversation whose id is, or begins with, `start`. */
export async function findById(chats: Chats, start: string): Promise<PastConversation> {
  const matches = (await listPast(chats, 0)).filter(({ id }) => start && id.startsWith(start));
  const found = matches.length === 1 ? matches[0] : matches.find(({ id }) => id === start);
  if (found) return found.title === found.id ? { ...found, title: titleOf(chats, found) } : found;
  const shown = oneLine(start, 60);
  if (matches.length === 0)
    throw badInput(`No conversation has an id that begins with "${shown}". See \`opencode-agy conversations list\`.`);
  throw badInput(`${matches.length} conversations have an id that begins with "${shown}". Give more of it.`);
}

function titleOf({ engine }: Chats, conversation: PastConversation): string {
  const prompt = readWords(storedOf(engine, conversation)).find(({ role }) => role === 'user');
  return oneLine(nameOf(engine.conversations.withStagedText(prompt?.text ?? '')) ?? '') || conversation.id;
}
