import {
  allAccounts,
  defaultAccount,
  type Engine,
  ideApps,
  listConversations,
  refuseInWsl,
} from '@opencode-agy/engine';
import type { Bindings } from '../history/bindings.ts';
import { nameOf } from './own-words.ts';

export interface PastRef {
  id: string;
  account: string;
  directory?: string;
  /** The folder of the Antigravity IDE that holds it. agy cannot continue such a conversation. */
  app?: string;
}

export interface PastConversation extends PastRef {
  title: string;
  /** In epoch milliseconds. */
  updatedAt: number;
  /** A chat is bound to it. */
  saved: boolean;
}

/** The conversations of every account and of the IDE, newest first. At least the first `titled` have a title. */
export async function listPast(
  { engine, bindings }: { engine: Engine; bindings: Bindings },
  titled?: number,
): Promise<PastConversation[]> {
  refuseInWsl(engine.config, "Listing agy's conversations", 'Look them up in agy itself, in WSL.');
  const saved = await bindings.all();
  const naming = (prompt: string): string | undefined => nameOf(engine.conversations.withStagedText(prompt));
  const listed = new Map<string, PastConversation>();
  for (const { name: account, agyDir } of allAccounts(engine.config)) {
    for (const app of [undefined, ...(account === defaultAccount ? ideApps : [])]) {
      for (const known of await listConversations(agyDir, { app, nameOf: naming, titled })) {
        const { id, title, updatedAt, directory = saved.get(id)?.directory } = known;
        if (!listed.has(id)) listed.set(id, { id, account, app, title, directory, updatedAt, saved: saved.has(id) });
      }
    }
    for (const [id, { account: owner, directory, updatedAt }] of saved)
      if (owner === account && !listed.has(id))
        listed.set(id, { id, account, title: id, directory, updatedAt, saved: true });
  }
  return [...listed.values()].sort((a, b) => b.updatedAt - a.updatedAt);
}
