import type { Mode, StartMode } from './scenario.ts';
import type { Json } from './steps.ts';

export type HookEvent = 'SessionStart' | 'PreInvocation' | 'PostInvocation' | 'PreToolUse' | 'PostToolUse' | 'Stop';

/** One line of `received.jsonl`. `at` is in milliseconds since the epoch. */
export type SimRecord = { pid: number; at: number } & RecordBody;
export type RecordOf<Type extends SimRecord['type']> = Extract<SimRecord, { type: Type }>;
export type StartRecord = RecordOf<'start'>;
export type PromptRecord = RecordOf<'prompt'>;

export type RecordBody =
  | { type: 'start'; mode: StartMode; argv: string[]; cwd: string; env: Record<string, string | undefined> }
  /** A request or a notification from the client; in headless mode, a line of input with its event as `method`. */
  | { type: 'request'; method: string; params: Json }
  /** The client's answer to the request `method` of ours. */
  | { type: 'response'; method: string; result?: Json; error?: Json }
  | {
      type: 'prompt';
      conversationId: string;
      text: string;
      images: Image[];
      model: string;
      mode: Mode;
      cwd: string;
      systemAppend?: string;
      /** The agent that really runs: absent for the default one. */
      agent?: string;
      /** How many earlier user messages this process knows of. */
      remembered: number;
      auth: 'login' | 'api-key' | 'enterprise';
      mcpTools: string[];
      /** What `SessionStart` hooks put before this message. */
      injected: string[];
    }
  | { type: 'command'; conversationId: string; name: string; text: string; advertised: boolean }
  | { type: 'mark'; name: string; conversationId: string }
  | { type: 'spawn'; conversationId: string; command: string; commandPid: number }
  | {
      type: 'tool';
      conversationId: string;
      name: string;
      input: Json;
      result: string;
      failed: boolean;
      images?: Image[];
    }
  | { type: 'mcp'; conversationId: string; server: string; tools: Json[]; dropped: string[] }
  /** Written when the hook ends. `exitCode` is null after a timeout. */
  | {
      type: 'hook';
      event: HookEvent;
      conversationId: string;
      file: string;
      command: string;
      input: Json;
      exitCode: number | null;
      stdout: string;
    }
  /** The model has stopped, and the `Stop` hooks have run. */
  | { type: 'idle'; conversationId: string; fullyIdle: boolean }
  | { type: 'subagent'; conversationId: string; parentId: string }
  | { type: 'browser'; url: string }
  | { type: 'exit'; code: number; reason: string };

export interface Image {
  mimeType: string;
  data: string;
}
