import { basename } from 'node:path';
import { Chats, type PastConversation, readPast } from '@opencode-agy/chat';
import { oneLine, type PastEntry, plainText } from '@opencode-agy/engine';
import { importChat } from '@opencode-agy/opencode-adapter';
import { openOptions, selectAccounts } from '../config/user-config.ts';
import { findById, search } from '../conversations/find.ts';
import { forTerminal, localTime, toMarkdown, totalTokens } from '../conversations/write.ts';
import { badInput } from '../errors/errors.ts';
import { findOpenCode, versionOf } from '../opencode/find-opencode.ts';
import { count, fittingTable, print, printJson, printStep, warn, withTilde } from '../terminal/output.ts';

interface ListFlags {
  folder?: string;
  account?: string;
  limit: string;
  json?: boolean;
}

export async function list(words: string[], { folder, account, limit, json }: ListFlags): Promise<void> {
  if (!/^\d+$/.test(limit)) throw badInput(`--limit must be a whole number, got "${oneLine(limit, 40)}".`);
  const chats = new Chats(await openOptions());
  const accounts = selectAccounts(chats.engine, account);
  const found = await search(chats, { words, folder, accounts, limit: Number(limit) || Number.POSITIVE_INFINITY });
  if (json) return printJson(found);
  if (found.length === 0)
    return warn(words.length > 0 || folder || account ? 'No conversation matches.' : 'agy has no conversations yet.');
  if (process.stdout.isTTY) return print(...toTable(found));
  const cells = (one: PastConversation): string[] => [
    one.id,
    timeOf(one),
    ownerOf(one),
    oneLine(one.directory ?? '', 4096),
    one.title,
  ];
  print(found.map((one) => cells(one).join('\t')).join('\n'));
}

export async function show(start: string): Promise<void> {
  print(forTerminal(...(await read(start))));
}

export async function exportOne(start: string, { json }: { json?: boolean }): Promise<void> {
  const [conversation, entries] = await read(start);
  if (json) printJson({ ...conversation, tokens: totalTokens(entries), entries });
  else print(toMarkdown(conversation, entries));
}

export async function importOne(start: string, { json }: { json?: boolean }): Promise<void> {
  const options = await openOptions();
  const chats = new Chats(options);
  const [conversation, openCode] = await Promise.all([findById(chats, start), findOpenCode()]);
  if (!openCode)
    throw new Error('OpenCode is not on PATH, and the import needs it. Install it from https://opencode.ai.');
  const host = { path: openCode.path, version: versionOf(openCode), directory: process.cwd() };
  const imported = await importChat({ chats, options }, conversation, host);
  if (json) return printJson(imported);
  const { sessionId, directory, messages, notBound } = imported;
  printStep('ok', `Imported ${count(messages, 'message')}. To go on, run this in ${plainText(withTilde(directory))}:`);
  print(`  opencode --session ${sessionId}`);
  if (notBound) warn(`${notBound} The chat's next message starts a new conversation from what is in it.`);
}

async function read(start: string): Promise<[PastConversation, PastEntry[]]> {
  const chats = new Chats(await openOptions());
  const conversation = await findById(chats, start);
  const entries = readPast(chats.engine, conversation);
  if (entries.length === 0) throw new Error(`agy has no transcript of ${conversation.id} that can be read.`);
  return [conversation, entries];
}

/** The title gives way first, and then whole columns, so that no id or date is broken. */
function toTable(found: PastConversation[]): string[] {
  const room = Math.max(20, (process.stdout.columns || 80) - 58);
  const rows = found.map((one) => [
    one.id.slice(0, 8),
    oneLine(one.title, room),
    timeOf(one),
    oneLine(basename(one.directory ?? ''), 16),
    ownerOf(one),
  ]);
  return fittingTable(['id', 'title', 'updated', 'folder', 'account'], rows);
}

const timeOf = ({ updatedAt }: PastConversation): string => (updatedAt ? localTime(updatedAt) : '');

const ownerOf = ({ app, account }: PastConversation): string => (app ? 'IDE' : account);
