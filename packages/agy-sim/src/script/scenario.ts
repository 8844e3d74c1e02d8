import type { Step } from './steps.ts';

export type StartMode = 'acp' | 'headless' | 'models' | 'version' | 'interactive' | 'usage' | 'login' | 'help';

export type Mode = 'default' | 'accept-edits' | 'auto' | 'plan';

/** What the simulated agy is and does. Every key is optional. */
export interface Scenario {
  /** `1.5.18` by default. Older versions lack what agy lacked then. */
  version?: string;
  /** An object gives single delays; the others stay at zero. */
  timing?: 'instant' | 'published' | Partial<Timing>;
  /** `none` is signed in with no tier reported; `personal` reports Google AI Pro. */
  plan?: 'none' | 'personal';
  signedOut?: boolean;
  /** A personal login in the system keyring, which `survives` a private folder. If it `wins`, it beats an API key too. */
  keyring?: 'survives' | 'wins';
  models?: (string | Model)[];
  modelsFormat?: 'tsv' | 'status-line' | 'bare' | 'columns' | 'signed-out';
  /** The exit code of `agy models`, whatever it printed. */
  modelsExitCode?: number;
  /** The same as `toolPermission: "always-proceed"` in agy's settings. */
  asks?: 'nothing';
  /** An agy that loads no hooks, or one whose every hook exits with 127. */
  hooks?: 'ignored' | 'unrunnable';
  /** What an ACP agent neither offers nor accepts. */
  lacks?: Feature[];
  /** The sessions of one process see each other's MCP servers. Whether agy's do is unknown. */
  sharedMcp?: boolean;
  /** The memory of each worker under `--process-per-session`: 200 with published timing, else no worker. */
  workerMb?: number;
  defaultMode?: Mode;
  /** The `size` of `usage_update`. */
  contextSize?: number;
  /** The context size above which agy compacts by itself. */
  compactAt?: number;
  /** Consumed one per process start, across processes. */
  startFaults?: StartFault[];
  /** Consumed one per prompt, across processes. They strike before the message is stored or answered. */
  promptFaults?: ('freeze' | 'die' | 'ok')[];
  /** ACP methods that are never answered. */
  stall?: string[];
  ignoreCancel?: boolean;
  /** Ignores SIGINT as well. */
  ignoreSigterm?: boolean;
  /** Stays alive after the end of input, and after the result of `-p`. */
  neverExits?: boolean;
  /** Writes all of stdout a byte at a time. */
  bytewise?: boolean;
  mcpCallLimitMs?: number;
  /** How long a new session waits for its MCP servers. */
  mcpReadyLimitMs?: number;
  /** Headless: later results repeat an old error. By default, before 1.5.13. */
  staleErrors?: boolean;
  /** Headless: a stream process goes on after a failed turn instead of exiting with 3. */
  survivesErrors?: boolean;
  /** Headless: without `--add-dir`, tools work in agy's scratch folder. */
  needsAddDir?: boolean;
  /** For `/usage`, by bucket id: the fraction that is left, and the reset time. */
  quota?: Record<string, number | { remaining: number; resetTime: string } | { disabled: true }>;
  /** `false` keeps no log, for benchmarks. */
  record?: boolean;
  /** `false` stores no conversation, so that a benchmark of a client does not measure the simulator's disk. */
  persist?: boolean;
  rules?: Rule[];
}

/** Without `tool_names`, a step has only the protocol's own fields: its kind, title and locations. */
export type Feature =
  'resume' | 'load' | 'list' | 'close' | 'append' | 'set_model' | 'config_options' | 'images' | 'tool_names';

export interface Rule {
  /** Fires when this occurs in the prompt; of several, the one that occurs last. `''` is the fallback. */
  when: string;
  steps: Step[];
  /** How often it may fire, counted across processes. */
  times?: number;
}

export interface Model {
  id: string;
  label: string;
}

/** Delays in milliseconds. */
export interface Timing {
  start: number;
  firstSession: number;
  nextSession: number;
  /** More for each session under `--process-per-session`. */
  worker: number;
  /** From the start of a model call to its first output. */
  firstText: number;
  chunk: number;
  tool: number;
  models: number;
  usage: number;
  exit: number;
}

export type FaultName =
  | 'ok'
  | 'exit'
  | 'hang'
  | 'network'
  | 'login-stall'
  | 'signed-out'
  | 'capacity'
  | 'rate-limit'
  | 'region'
  | 'suspended';

/** A fault strikes an `acp` or a headless start, unless `on` names a mode. */
export type StartFault =
  | FaultName
  | { fault: FaultName; on?: StartMode; code?: number; stderr?: string }
  | { replay: string; on?: StartMode; code?: number };

export const publishedTiming: Timing = {
  start: 100,
  firstSession: 1900,
  nextSession: 20,
  worker: 2800,
  firstText: 1800,
  chunk: 25,
  tool: 80,
  models: 2000,
  usage: 2500,
  exit: 300,
};
