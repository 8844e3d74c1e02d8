import { toolsOn } from '@opencode-agy/chat';
import { accountNames, isInside, listConversations, type Resumable, resolveAccount } from '@opencode-agy/engine';
import type { Adapter } from '../../adapter.ts';
import type { ConversationRef, ListedConversation } from '../protocol.ts';

/** Every account's conversations: this project's first, and then the newest. */
export async function browse(adapter: Adapter): Promise<ListedConversation[]> {
  const { options } = adapter;
  const saved = await adapter.chats.bindings.all();
  const project = projectOf(adapter);
  // Thousands of conversations share a few folders.
  const inside = new Map<string | undefined, boolean>([[undefined, false]]);
  const listed: ListedConversation[] = [];
  for (const account of accountNames(options)) {
    const known = await listConversations(resolveAccount(options, account).agyDir);
    const ids = new Set(known.map(({ id }) => id));
    const unlisted = [...saved.values()]
      .filter((binding) => binding.account === account && !ids.has(binding.conversationId))
      .map(({ conversationId: id, directory, updatedAt }) => ({ id, title: id, directory, updatedAt }));
    for (const { id, title, updatedAt, directory = saved.get(id)?.directory } of [...known, ...unlisted]) {
      if (directory && !inside.has(directory)) inside.set(directory, isInside(project, directory));
      const inProject = inside.get(directory) === true;
      listed.push({ id, account, title, directory, updatedAt, inProject, saved: saved.has(id) });
    }
  }
  return listed.sort((a, b) => Number(b.inProject) - Number(a.inProject) || b.updatedAt - a.updatedAt);
}

/** The chat's next turn continues this conversation, whatever is on the screen. */
export async function link(
  adapter: Adapter,
  sessionId: string,
  { id, account, directory }: ConversationRef,
): Promise<void> {
  const {
    chats: { engine, bindings },
    options,
  } = adapter;
  refuseWhileWorking(adapter, sessionId);
  const { name } = resolveAccount(options, account);
  const lean = (await bindings.all()).get(id)?.lean;
  if (Boolean(lean) !== (toolsOn(options, name) === 'opencode')) {
    const began = `This conversation began ${lean ? 'with' : 'without'} the option "tools": "opencode"`;
    throw new Error(`${began}, and agy cannot change its tools later. Change the option to continue it.`);
  }
  // One that we have never written to began in agy's own terminal, which may still have it open.
  if (!engine.conversations.read(id)) engine.conversations.share(id);
  const place = { account: name, lean, directory: directory ?? projectOf(adapter) };
  bindings.replace(sessionId, [{ conversationId: id, ...place, updatedAt: Date.now(), hashes: [], linked: true }]);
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
