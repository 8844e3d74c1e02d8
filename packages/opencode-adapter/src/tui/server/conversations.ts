import { basename } from 'node:path';
import {
  accountNames,
  isInside,
  listConversations,
  type Resumable,
  resolveAccount,
  stateFilesIn,
} from '@opencode-agy/engine';
import type { Binding } from '../../history/bindings.ts';
import { type Runtime, turnsOf } from '../../runtime.ts';
import type { ConversationRef, ListedConversation } from '../protocol.ts';

/** Every account's conversations: this project's first, and then the newest. */
export async function browse(runtime: Runtime): Promise<ListedConversation[]> {
  const { options } = runtime;
  const saved = savedBindings(runtime);
  const project = projectOf(runtime);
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
export function link(runtime: Runtime, sessionId: string, { id, account, directory }: ConversationRef): void {
  const { engine, bindings, options } = runtime;
  refuseWhileWorking(sessionId);
  const { name } = resolveAccount(options, account);
  const lean = savedBindings(runtime).get(id)?.lean;
  if (Boolean(lean) !== (options.tools === 'opencode')) {
    const began = `This conversation began ${lean ? 'with' : 'without'} the option "tools": "opencode"`;
    throw new Error(`${began}, and agy cannot change its tools later. Change the option to continue it.`);
  }
  // One that we have never written to began in agy's own terminal, which may still have it open.
  if (!engine.conversations.read(id)) engine.conversations.share(id);
  const place = { account: name, lean, directory: directory ?? projectOf(runtime) };
  bindings.replace(sessionId, [{ conversationId: id, ...place, updatedAt: Date.now(), hashes: [], linked: true }]);
  if (!bindings.read(sessionId)[0]?.linked) throw new Error(`The link could not be saved in ${bindings.folder}.`);
}

export function unlink({ bindings }: Runtime, sessionId: string): void {
  refuseWhileWorking(sessionId);
  bindings.replace(sessionId, []);
  if (bindings.read(sessionId).length > 0) throw new Error(`The change could not be saved in ${bindings.folder}.`);
}

function refuseWhileWorking(sessionId: string): void {
  if (turnsOf(sessionId).length > 0) throw new Error('agy is working in this chat. Wait for it, or stop it first.');
}

function savedBindings({ bindings }: Runtime): Map<string, Binding> {
  const files = stateFilesIn(bindings.folder);
  const all = files.flatMap((path) => bindings.read(basename(path, '.json')));
  return new Map(all.map((binding) => [binding.conversationId, binding]));
}

const projectOf = ({ host }: Runtime): string =>
  host && host.worktree !== '/' ? host.worktree : (host?.directory ?? process.cwd());

export const resumable = (runtime: Runtime, { id, account, directory }: ConversationRef): Resumable => ({
  id,
  account: resolveAccount(runtime.options, account, runtime.connectedKey),
  directory: directory ?? projectOf(runtime),
});
