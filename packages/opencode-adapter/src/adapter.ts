import type { Chats, Options } from '@opencode-agy/chat';
import type { AgyError } from '@opencode-agy/engine';
import type { Host } from './host.ts';
import type { AgyCallbacks } from './public.d.ts';

/** What a call is answered with: the chats, the options, and the host if there is one. */
export interface Adapter {
  chats: Chats;
  options: Options;
  /** What is wrong with the options. Every call fails with it. */
  problem?: AgyError;
  host?: Host;
  /** A program's, from `createAgyProvider`. */
  callbacks?: AgyCallbacks;
  /** The key from OpenCode's /connect. */
  connectedKey?: string;
  /** By session id. */
  sessions: SessionNotes;
}

/** What a host's hooks and the provider's calls tell each other. Each note is removed when it has been used. */
export class SessionNotes {
  /** The titles that we gave, until agy's own arrive. */
  readonly titles = new Map<string, string>();
  /** What the user chose in the host's question dialog. Its next call has that only as prose. */
  readonly answers = new Map<string, string[][] | undefined>();
  /** Child chats whose running task is the user's own, and so no automation. */
  readonly typedByUser = new Set<string>();
  /** Chats in which agy has spoken between turns, and the host has yet to be woken. */
  readonly toWake = new Set<string>();
  /** What a command of ours has to say, which the chat's next call answers with in place of agy. */
  readonly outputs = new Map<string, { text: string; hasFailed?: boolean }>();
}
