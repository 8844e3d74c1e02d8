import type { AgyError } from '../errors/agy-error.ts';
import type { Action } from './action.ts';

export type { Action };

/** Everything that happens in a turn, the same for both transports. `end` comes exactly once, last. */
export type TurnEvent =
  | { type: 'text'; text: string }
  | { type: 'thought'; text: string }
  /** A line for the progress log, such as a wait and its reason. */
  | { type: 'progress'; text: string }
  /** Something that the user has to see. A `standing` one stays true, and need not be shown on every turn. */
  | { type: 'notice'; text: string; standing?: boolean; denied?: Step }
  /** Sent when a step starts and when it ends. */
  | { type: 'step'; step: Step }
  /** The step went ahead, or is going ahead, with no verdict: agy ran no hook, and did not ask. */
  | { type: 'unjudged'; step: Step }
  /** Sent when background work starts, moves on and ends. */
  | { type: 'job'; job: BackgroundJob }
  /** agy has written a document for the user, such as its plan. */
  | { type: 'artifact'; artifact: Artifact }
  /** The whole of agy's checklist, each time that it changes. */
  | { type: 'checklist'; items: ChecklistItem[] }
  /** The size of the conversation, after each model call. */
  | { type: 'context'; tokens: number }
  | PermissionRequest
  | QuestionRequest
  | ToolRequest
  | TurnEnd;

/** One call of one of agy's tools. */
export interface Step {
  id: string;
  /** agy's name for the tool. */
  name: string;
  action: Action;
  input: Record<string, unknown>;
  status: 'running' | 'done' | 'failed' | 'unfinished';
  /** Where agy works. */
  directory: string;
  /** Whether it had a verdict before it ran. */
  judged: boolean;
  /** The verdict that kept it from running. */
  denial?: Denial;
  /** The role of the subagent whose step this is. */
  subagent?: string;
  /** The step touches only agy's own notes on this conversation, or what we staged for it. */
  internal?: boolean;
  output?: string;
  exitCode?: number;
  durationMs?: number;
}

/** Work that goes on beside the model, and may outlast a turn. */
export interface BackgroundJob {
  id: string;
  kind: 'command' | 'server' | 'subagent' | 'timer';
  /** The command line, the subagent's role or the timer's prompt. */
  title: string;
  status: 'running' | 'done' | 'stopped';
  /** In epoch milliseconds. */
  startedAt: number;
  /** These three are a subagent's: what it was asked, what it is doing, and what it answered. */
  task?: string;
  step?: Step;
  result?: string;
  /** A subagent's steps that have just ended. A turn sends them as `step` events. */
  ended?: { conversationId: string; steps: Step[] };
}

export interface Artifact {
  /** The file's name, such as `implementation_plan.md`. */
  name: string;
  path: string;
  text: string;
}

export interface ChecklistItem {
  text: string;
  status: 'pending' | 'in_progress' | 'completed' | 'cancelled';
}

/** agy waits until `respond` is called. `signal` fires when it no longer does. */
interface Request<Answer> {
  respond(answer: Answer): void;
  signal: AbortSignal;
}

export interface PermissionRequest extends Request<Verdict> {
  type: 'permission';
  step: Step;
}

export type Verdict = { allow: true } | Denial;

export interface Denial {
  allow: false;
  by: 'rule' | 'user';
  /** For the user. It completes "Denied <step>: ". */
  reason: string;
  /** For the model, which then goes on. A denial without it ends the turn. */
  feedback?: string;
}

/** The answer holds the chosen labels or free text for each question, or is undefined when nobody can be asked. */
export interface QuestionRequest extends Request<string[][] | undefined> {
  type: 'question';
  questions: Question[];
}

export interface Question {
  text: string;
  options: string[];
  multiple: boolean;
}

/** agy calls one of the caller's own tools. */
export interface ToolRequest extends Request<ToolResult> {
  type: 'tool';
  name: string;
  input: Record<string, unknown>;
}

export interface ToolResult {
  content: Content[];
  isError: boolean;
}

export type Content =
  | { type: 'text'; text: string }
  | { type: 'image'; mimeType: string; data: string }
  /** A file that has been staged for agy to read. */
  | { type: 'resource_link'; uri: string; name: string; mimeType: string };

export interface TurnEnd {
  type: 'end';
  outcome: 'done' | 'cancelled' | 'failed';
  /** The answer is still cut at the model's output limit. */
  isCut?: boolean;
  error?: AgyError;
  usage: Usage;
  /** agy has used more than was counted, or some of it is a guess. */
  isIncomplete?: boolean;
  /** With that of its subagents, which `usage` leaves out. Missing on a subscription, and when nothing was sent. */
  cost?: Cost;
  /** Set once a conversation was open. */
  conversationId?: string;
  account: string;
  model?: string;
  firstTextMs?: number;
}

/** An estimate, from agy's counts and a list of prices. */
export interface Cost {
  /** Undefined when no price is known. */
  usd?: number;
  isIncomplete: boolean;
}

/** Token counts, summed over the model calls of a turn. */
export interface Usage {
  /** Without cache reads. */
  input: number;
  cacheRead: number;
  cacheWrite: number;
  /** With thinking. */
  output: number;
  thinking: number;
  /** The size of the conversation now: the last model call, input and output. */
  context: number;
  /** agy did not count some of the calls, and they were guessed from their size. */
  isEstimate?: true;
}

export const noUsage: Usage = { input: 0, cacheRead: 0, cacheWrite: 0, output: 0, thinking: 0, context: 0 };

export const addUsage = (earlier: Usage, later: Usage): Usage => ({
  input: earlier.input + later.input,
  cacheRead: earlier.cacheRead + later.cacheRead,
  cacheWrite: earlier.cacheWrite + later.cacheWrite,
  output: earlier.output + later.output,
  thinking: earlier.thinking + later.thinking,
  context: later.context || earlier.context,
  ...((earlier.isEstimate || later.isEstimate) && { isEstimate: true }),
});
