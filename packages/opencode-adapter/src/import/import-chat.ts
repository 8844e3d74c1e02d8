import { existsSync } from 'node:fs';
import { mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { bindPast, type Chats, hashParts, nameOf, type Options, type PastRef, readPast } from '@opencode-agy/chat';
import { AgyError, defaultAccount, familyOf, idOfName, oneLine, type PastEntry } from '@opencode-agy/engine';
import type { HostVersion } from '../config/config-paths.ts';
import { runOpenCode } from '../process/run-opencode.ts';
import { forOpenCode1, forOpenCode2, type ImportedChat, newId } from './chat-file.ts';
import { toMessages } from './to-messages.ts';

interface Destination {
  /** OpenCode's executable. */
  path: string;
  version: HostVersion;
  /** For a conversation whose own folder is unknown or gone. */
  directory: string;
}

export interface Imported {
  sessionId: string;
  directory: string;
  messages: number;
  /** Why the chat's next message will start a new conversation instead of continuing this one. */
  notBound?: string;
}

/** Makes a conversation a chat in OpenCode, through OpenCode's own `import`. agy's files are only read. */
export async function importChat(
  { chats, options }: { chats: Chats; options: Options },
  conversation: PastRef & { title?: string },
  host: Destination,
): Promise<Imported> {
  const { id, account, title = id } = conversation;
  const directory =
    conversation.directory && existsSync(conversation.directory) ? conversation.directory : host.directory;
  const entries = readPast(chats.engine, conversation);
  const messages = toMessages(entries, directory);
  const prompts = messages.filter(({ role }) => role === 'user');
  if (prompts.length === 0)
    throw new AgyError({
      kind: 'bad-input',
      message: `agy has no transcript with a prompt for ${id}, so nothing was imported.`,
    });
  const chat: ImportedChat = {
    id: newId('ses', Date.now()),
    title: oneLine(title === id ? (nameOf(prompts[0]?.parts[0]?.text ?? '') ?? id) : title, 100),
    modelId: `${account === defaultAccount ? '' : `${account}/`}${lastModel(chats, account, entries)}`,
    ...{ directory, messages },
  };
  await handToHost(chat, host);
  const hashes = prompts.map(({ parts }) => hashParts(parts.map(({ text }) => ({ type: 'text', text }))));
  const heard = { hashes, lastMessageId: prompts.at(-1)?.id };
  const notBound = await bindPast(chats, options, chat.id, { ...conversation, directory }, heard).then(
    () => undefined,
    (error) => AgyError.from(error).message,
  );
  return { sessionId: chat.id, directory, messages: messages.length, notBound };
}

/** As the picker has it. A model that agy no longer lists gives way to its default. */
function lastModel({ engine }: Chats, account: string, entries: PastEntry[]): string {
  const models = engine.catalog.cached(account)?.models ?? [];
  const name = entries.flatMap((entry) => (entry.role === 'assistant' && entry.model) || []).at(-1);
  const id = idOfName(models, name ?? '');
  return models.some((model) => model.id === id) ? familyOf(id) : 'default';
}

async function handToHost(chat: ImportedChat, { path, version }: Destination): Promise<void> {
  const folder = await mkdtemp(join(tmpdir(), 'opencode-agy-'));
  try {
    const file = join(folder, 'chat.json');
    await writeFile(file, JSON.stringify(version === 1 ? forOpenCode1(chat) : forOpenCode2(chat)), { mode: 0o600 });
    // A background service that this started would keep our settings, and read no project's config.
    const args = version === 1 ? ['import', '--pure', file] : ['session', 'import', '--standalone', file];
    const { ended, stdout, stderr } = await runOpenCode(path, args, {}, chat.directory);
    if (ended === 'done' && `${stdout}${stderr}`.includes(chat.id)) return;
    const detail = ended === 'timed-out' ? 'It did not answer within a minute.' : oneLine(stderr || stdout, 400);
    throw new AgyError({ kind: 'failed', what: 'OpenCode did not import the chat', detail });
  } finally {
    await rm(folder, { recursive: true, force: true });
  }
}
