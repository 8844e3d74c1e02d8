// The TUI runs in another thread or process, and knows neither the options nor the engine. It asks the server plugin.
import type { PastConversation, PastRef } from '@opencode-agy/chat';
import type { BackgroundJob, ListedArtifact, QuotaReading, TranscriptEntry } from '@opencode-agy/engine';
import type { TerminalLaunch } from '@opencode-agy/engine/terminal-launch';
import type { Imported } from '../import/import-chat.ts';

export type ConversationRef = PastRef & { title?: string };

/** What a request is about. */
export interface Subject {
  /** Missing on the home screen. */
  sessionId?: string;
  /** Missing while another provider's model is selected. */
  modelId?: string;
  conversation?: ConversationRef;
  /** For `opening`: where the TUI is about to open agy. */
  place?: string;
  /** For `artifact`. */
  name?: string;
  /** For `browse`: how many conversations the TUI has already. */
  offset?: number;
}

/** Each method, with what it answers. `object` stands for no more than "done". */
export interface Answers {
  state: ChatState;
  /** The same, and one `changed` message when it is next out of date. */
  watch: ChatState;
  prewarm: object;
  browse: { total: number; page: ListedConversation[] };
  artifacts: ListedArtifact[];
  artifact: string;
  stopJobs: object;
  transcript: TranscriptEntry[];
  /** The account that the selected model would use, if that is not the conversation's. */
  link: { otherAccount?: string };
  unlink: object;
  /** `isHere`: the new chat belongs to this project, so the TUI can show it. */
  import: Imported & { isHere: boolean };
  stats: string[];
  handOver: TerminalLaunch;
  resumeCommand: string;
  status: string[];
  reset: object;
  usage: string[];
  /** The TUI's reply to an `open` message. */
  opening: object;
}

export type Method = keyof Answers;

export interface Signal extends Subject {
  method: Method;
  /** Given on OpenCode 1, where the reply has to come as a message. */
  replyTo?: string;
}

export type Reply = { answer: unknown } | { error: string };

export type Message =
  | { type: 'changed' }
  | { type: 'open'; sessionId: string }
  | { type: 'progress'; sessionId: string; text: string }
  | { type: 'reply'; replyTo: string; reply: Reply };

export interface ChatState {
  conversation?: ConversationRef;
  model?: string;
  account: string;
  /** agy reports none for an API key. */
  hasQuota: boolean;
  warm: boolean;
  working: boolean;
  jobs: RunningJob[];
  queued: number;
  /** The end of the breaker's pause, in epoch milliseconds. */
  pausedUntil?: number;
  spent: { group: string; until: number }[];
  lastTurn?: LastTurn;
  /** What the account has cost today, in words. Missing on a subscription. */
  spending?: string;
  /** The same for the last turn's account, if that is another, as under a fallback. */
  otherSpending?: string;
  quota?: QuotaReading;
}

export interface RunningJob extends Pick<BackgroundJob, 'kind' | 'title' | 'startedAt' | 'task'> {
  /** What a subagent is doing. */
  step?: string;
}

export interface LastTurn {
  firstTextMs?: number;
  /** From 0 to 1. */
  cacheShare: number;
  /** In words. Missing on a subscription. */
  cost?: string;
}

export interface ListedConversation extends PastConversation {
  inProject: boolean;
}
