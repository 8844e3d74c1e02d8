/** One thing that the simulated model, or agy around it, does in a turn. */
export type Step = ModelStep | ToolStep | ControlStep | AcpStep | HeadlessStep;

export type Json = Record<string, unknown>;

export type ModelStep =
  | { say: string | string[]; repeat?: number }
  | { think: string | string[] }
  | { sayResult: true | 'all' }
  | { sayHistory: true }
  | { parallel: ToolStep[] }
  /** `bare` leaves out the warning sign; `sticky` fails every later prompt of this process too. */
  | { fail: string; split?: boolean; bare?: boolean; sticky?: boolean }
  | { stop: 'end_turn' | 'max_tokens' | 'max_turn_requests' | 'refusal' | 'cancelled' }
  | { context: number }
  | { usage: Partial<Usage> };

export type ToolStep = ToolOptions &
  (
    | { read: string }
    | { write: string; content: string }
    | { edit: string; from: string; to: string }
    | { run: string; background?: boolean }
    | { fetch: string }
    | { tool: string; input?: Json; kind?: string; output?: string; error?: string }
    | { mcp: string; args?: Json }
    | { ask: string; options: string[]; multiple?: boolean }
    | { subagent: string; role?: string }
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
  | { log: string }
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
