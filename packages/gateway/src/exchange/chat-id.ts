import { type Chats, hashAnswers } from '@opencode-agy/chat';
import { sha256 } from '@opencode-agy/engine';
import type { Prompt } from '../format/format.ts';
import type { Identity } from './identify.ts';
import type { Screen } from './read-screen.ts';

/**
 * Titles and subagents can share a session's id, and a compaction keeps it. Each opens with another message, or lacks
 * the chat's tools, and so is a chat of its own.
 */
export const chatId = ({ session }: Identity, { entries }: Screen, isAgent: boolean): string | undefined =>
  session && `gateway-${sha256(`${session}\0${entries[0]?.hash}\0${isAgent}`, 'base64url')}`;

/** Clients take the tools away for a summary, or for the last step of a turn. One that marks its titles may at any time. */
export const isAgentChat = ({ tools, items }: Prompt, { isKindKnown }: Identity, screen: Screen): boolean =>
  tools.length > 0 || isKindKnown || screen.asksForSummary || items.some(({ type }) => type === 'call');

/** A chat that gains tools gets another id. It takes along the conversation whose answers it shows, as no title's are. */
export function keepConversation({ bindings }: Chats, id: string, identity: Identity, screen: Screen): void {
  const plainId = chatId(identity, screen, false) ?? id;
  if (plainId === id || screen.firstUnanswered === 0 || bindings.knows(id)) return;
  const binding = bindings
    .read(plainId)
    .find(({ hashes, answers }) => answers?.includes(hashAnswers(screen.entries.slice(0, hashes.length))));
  if (!binding) return;
  bindings.save(id, binding);
  bindings.drop(plainId, binding);
}
