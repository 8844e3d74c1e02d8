import type { Part } from '@opencode-agy/chat';
import type { PriceList } from '@opencode-agy/engine';

/** What the provider needs from an OpenCode that has the plugin. */
export interface Host {
  version: 1 | 2;
  directory: string;
  /** The project's root. `/` outside git. */
  worktree: string;
  /** `callTool` puts a call to one of the host's tools into the running step. */
  asker(caller: Caller, callTool: (name: string, input: object) => void): Asker;
  /** Shows a notice outside the reasoning panel. */
  notify(text: string, sessionId?: string): void;
  /** Reaches every TUI plugin that is connected. */
  tellTui(message: object): void;
  /** Has the host call the session's agy model with `wakeText`. False if it cannot now. */
  wake(sessionId: string): Promise<boolean>;
  /** Whether the user has undone a message of the session, and has sent none since. */
  hasUndone(sessionId: string): Promise<boolean>;
  /** The prices in the host's own catalogue of models. */
  prices(): Promise<PriceList>;
  title(sessionId: string): Promise<string | undefined>;
  setTitle(sessionId: string, title: string): Promise<void>;
}

/** Who makes a call, and with which of the host's tools. */
export interface Caller {
  sessionId?: string;
  agent?: string;
  tools: { name: string }[];
}

export const hasTool = ({ tools }: Caller, name: string): boolean => tools.some((tool) => tool.name === name);

/** One question for the host's rules, in the terms that its own tools use. */
export interface Need {
  permission: string;
  patterns: string[];
  /** What is allowed from then on, if the user answers "always". */
  always: string[];
  /** What the prompt shows, under the names that the host's own tool has for it, such as `command` or `diff`. */
  shown?: Record<string, string>;
  /** The user is asked even if the rules allow it. A rule that denies it still counts. */
  alwaysAsks?: boolean;
  /** Only a rule that denies it counts. */
  neverAsks?: boolean;
  /** A rule for `*` does not count, since another need of the same step has met it. */
  onlyIfNamed?: boolean;
}

export type Effect = 'allow' | 'ask' | 'deny';

export type Answer =
  | { type: 'allowed' }
  /** `wording` is for a denial that is no OpenCode rule's: what the user and agy are told. */
  | { type: 'denied'; wording?: { reason: string; feedback: string } }
  | { type: 'rejected'; feedback?: string };

/** A host's permission rules, for one chat and agent. */
export interface Asker {
  /** What the rules say, without a prompt. */
  judge(need: Need): Promise<Effect>;
  /** Prompts if the rules or the need say so, and takes the prompt down when `signal` fires. Throws if it cannot ask. */
  ask(need: Need, signal: AbortSignal): Promise<Answer>;
}

/** What the plugin's hooks add to a call, as `providerOptions.agy.facts`. */
export interface CallFacts {
  /** The ids of the user messages on the screen, oldest first. */
  messageIds?: string[];
  /** For each user message of the prompt, its id, or null if the host has not stored it. */
  promptIds?: (string | null)[];
  /** The summary of the last compaction as the host stored it, before any plugin added to it. */
  summary?: string;
  /** The subagents that the newest message names with `@`, where its text does not say so. */
  mentions?: string[];
  /** What other plugins have added to the system text. */
  pluginPrompt?: string;
  /** Which of their hooks agy's own steps do not pass, if the user has yet to be told. */
  pluginNotices?: string[];
  /** The model's context size, given while the host's meter still shows nothing. */
  contextLimit?: number;
  /** At a compaction: the messages at the end that have no answer yet. */
  pending?: { id: string; parts: Part[] }[];
  /** The texts that look like the host's own wording, and that the user typed. */
  typedTexts?: string[];
  /** The prompt of an agent that the user defined. */
  agentPrompt?: string;
  /** The instruction files, where the host can give them apart from its own prompt. */
  instructionFiles?: string;
  /** Each skill's file by its id, where the host's prompt leaves that out. */
  skillPaths?: Record<string, string>;
}

/** One of the skills that the host offers its model. */
export interface Skill {
  /** What the host's permission rules call it. */
  id: string;
  name: string;
  description: string;
  path: string;
  /** Absent for a skill that is a single file among others. */
  folder?: string;
}

export const pluginId = 'opencode-agy-provider';
export const providerId = 'agy';
export const providerName = 'Antigravity';
/** OpenCode 1 can raise its permission prompt only from inside a tool. */
export const permissionTool = 'agy_permission';
/** The message with which a host is made to collect what agy has said between turns. Other providers read it too. */
export const wakeText = '[The background work of an earlier turn had something to report.]';
/** On OpenCode 2 every card runs as this tool, which only reports what agy did. */
export const cardTool = 'agy_card';
/** OpenCode 1 asks for an answer in JSON by offering this tool, whose input is the answer. */
export const jsonTool = 'StructuredOutput';
/** On OpenCode 1 the plugin puts this where the host's system text ends, and other plugins' begins. */
export const endOfHostPrompt = '<!-- end of the system prompt of OpenCode -->';
/** How the id of every call that we write begins. */
export const callIdPrefix = 'agy_';
/** The result of a card that is open when a host's step ends. */
export const stillRunning = 'Still running. It is shown again when it ends.';
/** On OpenCode 1 the TUI plugin reaches the server plugin by publishing a command: this, and then JSON. */
export const tuiSignal = 'agy.signal ';
/** The same, in the other direction. */
export const tuiMessage = 'agy.message ';
/** The prefix of a permission that no host knows. Their prompt shows only the name, so the subject is part of it. */
export const unknownKind = 'agy_tool';
