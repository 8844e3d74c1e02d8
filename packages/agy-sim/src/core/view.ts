import type { AcpStep, HeadlessStep, Json, ReplayStep, Usage } from '../script/steps.ts';
import type { Turn } from './turn.ts';

/** How a protocol shows a turn. The player decides what happens; a view only writes it down and asks the client. */
export interface View {
  userMessage(index: number): void;
  title(title: string): void;
  /** Both return false when the output should be flushed before more is written. */
  text(chunk: string, index: number): boolean;
  thought(chunk: string): boolean;
  callEnded(call: ModelCall, usage: Usage): void;
  toolStarted(call: ToolCall): void;
  approve(call: ToolCall, signal: AbortSignal): Promise<boolean>;
  /** Resolves with what the user chose, or undefined when nobody can be asked. */
  ask(call: ToolCall, question: Question, signal: AbortSignal): Promise<string | undefined>;
  toolEnded(call: ToolCall, outcome: ToolOutcome): void;
  systemStep(type: SystemStep, index: number): void;
  /** Plays a step that only one protocol knows. The other protocol skips it. */
  special(step: SpecialStep, turn: Turn): Promise<Ending | undefined>;
}

export type SystemStep = Extract<HeadlessStep, { step: string }>['step'];
export type SpecialStep = AcpStep | HeadlessStep | ReplayStep;

export interface ModelCall {
  index: number;
  startedAt: number;
  text: string;
  thinking: string;
}

export interface ToolCall {
  id: string;
  index: number;
  startedAt: number;
  name: string;
  kind: string;
  title: string;
  input: Json;
  path?: string;
  /** What the permission request shows. */
  diff?: Diff;
  /** The subagent that makes the call. */
  subagentId?: string;
  /** What a permission rule calls it, such as `command` and the command line. Absent when agy never asks. */
  permission?: { action: 'command' | 'read_file' | 'write_file' | 'read_url' | 'mcp'; target: string };
}

export interface ToolOutcome {
  status: 'completed' | 'failed' | 'denied' | 'cancelled';
  /** As the model sees it. */
  result: string;
  /** What the headless stream shows of it. */
  summary?: string;
  exitCode?: number;
  diff?: Diff;
  /** The subagent that the call has started. */
  subagentId?: string;
}

export interface Diff {
  path: string;
  newText: string;
  oldText?: string;
}

export interface Question {
  ask: string;
  options: string[];
  multiple?: boolean;
}

export type Ending =
  | { type: 'stopped'; reason: string }
  | { type: 'cancelled' }
  | { type: 'denied' }
  | { type: 'failed'; text: string; split?: boolean; bare?: boolean }
  | { type: 'rpc-error'; message: string; code: number }
  | { type: 'replayed'; response: Json };

export const END_TURN: Ending = { type: 'stopped', reason: 'end_turn' };
