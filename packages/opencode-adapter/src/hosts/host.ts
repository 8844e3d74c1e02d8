import type { UserPart } from '../history/read-history.ts';
import type { Asker } from '../permissions/gate.ts';
import type { Call } from '../provider/read-call.ts';

/** What the provider needs from an OpenCode that has the plugin. */
export interface Host {
  version: 1 | 2;
  directory: string;
  /** The project's root. `/` outside git. */
  worktree: string;
  /** `callTool` puts a call to one of the host's tools into the running step. */
  asker(call: Call, callTool: (name: string, input: object) => void): Asker;
  /** Shows a notice outside the reasoning panel. */
  notify(text: string, sessionId?: string): void;
  /** Reaches every TUI plugin that is connected. */
  tellTui(message: object): void;
  title(sessionId: string): Promise<string | undefined>;
  setTitle(sessionId: string, title: string): Promise<void>;
}

/** What the plugin's hooks add to a call, as `providerOptions.agy.facts`. */
export interface CallFacts {
  /** The ids of the user messages on the screen, oldest first. */
  messageIds?: string[];
  /** At a compaction: the messages at the end that have no answer yet. */
  pending?: { id: string; parts: UserPart[] }[];
  /** The prompt of an agent that the user defined. */
  agentPrompt?: string;
  /** The instruction files, where the host can give them apart from its own prompt. */
  instructionFiles?: string;
}

export const providerId = 'agy';
export const providerName = 'Antigravity';
/** OpenCode 1 can raise its permission prompt only from inside a tool. */
export const permissionTool = 'agy_permission';
/** OpenCode 2 draws a diff only for a tool of this name that it has run itself. */
export const diffTool = 'apply_patch';
/** On OpenCode 1 the TUI plugin reaches the server plugin by publishing a command: this, and then JSON. */
export const tuiSignal = 'agy.signal ';
/** The same, in the other direction. */
export const tuiMessage = 'agy.message ';
/** The prefix of a permission that no host knows. Their prompt shows only the name, so the subject is part of it. */
export const unknownKind = 'agy_tool';
