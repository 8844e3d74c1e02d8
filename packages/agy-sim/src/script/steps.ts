/** One thing that the simulated model, or agy around it, does in a turn. */
export type Step = ModelStep | ToolStep | FlowStep | ControlStep | AcpStep | HeadlessStep;

export type StepWith<Key extends string> = Key extends string ? Extract<Step, Record<Key, unknown>> : never;

export type Json = Record<string, unknown>;

export type ModelStep =
  | { say: string | string[]; repeat?: number }
  | { think: string | string[] }
  | { sayResult: true | 'all' }
  | { sayHistory: true }
  /** Calls of one model call. They run in turn, as recorded, unless they `overlap`. */
  | { parallel: ToolStep[]; overlap?: boolean }
  /** `bare` leaves out the warning sign; `sticky` fails every later prompt of this process too. */
  | { fail: string; split?: boolean; bare?: boolean; sticky?: boolean }
  | { stop: 'end_turn' | 'max_tokens' | 'max_turn_requests' | 'refusal' | 'cancelled' }
  | { context: number }
  | { usage: Partial<Usage> };

export type ToolStep = ToolOptions &
  (
    | { read: string; verbatim?: boolean }
    | { write: string; content: string; verbatim?: boolean }
    | { edit: string; from: string; to: string; verbatim?: boolean }
    | { artifact: string; content: string; summary?: string }
    | { checklist: { title: string; status: 'pending' | 'in_progress' | 'done' | 'completed' }[] }
    /** Goes to the background after `waitMs`. Its process waits for the gate `until` before it runs the command. */
    | { run: string; waitMs?: number; until?: string; daemon?: boolean; waiting?: string }
    | { search: string; domain?: string }
    /** A timer that wakes the model, after a time or when a gate opens. */
    | { schedule: string; afterMs?: number; until?: string; steps: Step[] }
    /** `steps` are the child's. The parent's prompt stays open unless the child is `detached`. */
    | { subagent: string; role?: string; type?: string; steps?: Step[]; detached?: boolean; waiting?: string }
    | { mcp: string; args?: Json }
    | { ask: string; options: string[]; multiple?: boolean }
    /** Only the step. Over ACP, a name that agy does not have is refused unless it is marked `foreign`. */
    | {
        tool: string;
        input?: Json;
        kind?: string;
        location?: string;
        output?: string;
        error?: string;
        foreign?: boolean;
      }
  );

export interface ToolOptions {
  /** Whether agy asks for permission, whatever the scenario and the mode say. */
  asks?: boolean;
  /** Played after the permission and before the tool acts, such as a `mark` and a `gate`. */
  during?: Step[];
  /** The step never gets its final update. */
  unfinished?: boolean;
}

export type ControlStep =
  | { mark: string }
  | { gate: string }
  | { hang: true }
  | { wait: number }
  /** With `holdPipeMs`, a child keeps stdout open that long after the exit. */
  | { crash: number; holdPipeMs?: number }
  | { raw: string; repeat?: number; newline?: boolean; bytewise?: boolean }
  | { stderr: string }
  | { log: string };

export type FlowStep =
  /** Played after the turn has been answered, though agy has said that it is idle. */
  | { later: Step[] }
  | { repeat: number; steps: Step[] }
  /** Repeats while the last tool result contains the text. */
  | { while: string; steps: Step[] }
  /** Chooses by whether the last tool result contains the text. */
  | { if: string; steps: Step[]; else?: Step[] }
  | ReplayStep;

/** `turn` counts the recording's prompts from 0. Headless agy then exits with `exit`, if that is given. */
export type ReplayStep = { replay: string; turn?: number; exit?: number };

export type AcpStep = { rpcError: string; code?: number };

export type HeadlessStep =
  | { whole: string }
  | { damaged: string }
  | { json: Json }
  | { step: 'system_message' | 'error_message' | 'checkpoint' | 'unknown' }
  | { result: Json }
  | { crashOnInput: number };

/** Tokens of one model call or a sum of them. `input` excludes `cached`; `output` includes `thinking`. */
export interface Usage {
  input: number;
  cached: number;
  output: number;
  thinking: number;
}
