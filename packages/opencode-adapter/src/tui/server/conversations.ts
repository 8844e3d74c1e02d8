import { bindPast, listPast } from '@opencode-agy/chat';
import { isInside, type Resumable, resolveAccount } from '@opencode-agy/engine';
import type { Adapter } from '../../adapter.ts';
import { importChat } from '../../import/import-chat.ts';
import type { Answers, ConversationRef, ListedConversation } from '../protocol.ts';

/** Every account's conversations: this project's first, and then the newest. */
export async function browse(adapter: Adapter): Promise<ListedConversation[]> {
  const project = projectOf(adapter);
  // Thousands of conversations share a few folders.
  const inside = new Map<string | undefined, boolean>([[undefined, false]]);
  const listed = (await listPast(adapter.chats)).map((conversation) => {
    const { directory } = conversation;
    if (directory && !inside.has(directory)) inside.set(directory, isInside(project, directory));
    return { ...conversation, inProject: inside.get(directory) === true };
  });
  return listed.sort((a, b) => Number(b.inProject) - Number(a.inProject));
}

/** The chat's next turn continues this conversation, whatever is on the screen. */
export async function link(adapter: Adapter, sessionId: string, conversation: ConversationRef): Promise<void> {
  refuseWhileWorking(adapter, sessionId);
  const placed = { ...conversation, directory: conversation.directory ?? projectOf(adapter) };
  await bindPast(adapter.chats, adapter.options, sessionId, placed, { hashes: [], linked: true });
}

/** Neither host lets a plugin add messages, so the executable that runs us is asked to. */
export async function importHere(adapter: Adapter, conversation: ConversationRef): Promise<Answers['import']> {
  const { version = 1, directory = process.cwd() } = adapter.host ?? {};
  const imported = await importChat(adapter, conversation, { path: process.execPath, version, directory });
  return { ...imported, isHere: isInside(projectOf(adapter), imported.directory) };
}

export function unlink(adapter: Adapter, sessionId: string): void {
  refuseWhileWorking(adapter, sessionId);
  adapter.chats.bindings.replace(sessionId, []);
}

function refuseWhileWorking({ chats }: Adapter, sessionId: string): void {
  if (chats.turnsOf(sessionId).length > 0)
    throw new Error('agy is working in this chat. Wait for it, or stop it first.');
}

const projectOf = ({ host }: Adapter): string =>
  host && host.worktree !== '/' ? host.worktree : (host?.directory ?? process.cwd());

export const resumable = (adapter: Adapter, { id, account, directory }: ConversationRef): Resumable => ({
  id,
  account: resolveAccount(adapter.options, account, adapter.connectedKey),
  directory: directory ?? projectOf(adapter),
});
