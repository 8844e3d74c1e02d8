import { homedir } from 'node:os';
import { isAbsolute, join } from 'node:path';
import type { AccountOptions } from './account-options.ts';
import type { LimitOptions } from './limits.ts';

export interface EngineConfig {
  binary?: string;
  /** agy runs in this WSL distribution, and we run on Windows. */
  wsl?: { distro: string };
  transport: 'auto' | 'acp' | 'headless';
  stateDir: string;
  timeoutMs?: number;
  idleTimeoutMs: number;
  /** How long an unused conversation, and then an unused process, stays ready. */
  keepWarmMs: number;
  /** How long agy gets to obey a cancel or a request to exit. */
  terminationGraceMs: number;
  /** How long agy waits for a relayed tool before it is told to ask again. Its own limit is 180 s. */
  toolWaitMs: number;
  limits?: LimitOptions;
  sandbox: boolean;
  /** One of the user's own agy agents, in place of the default one. */
  agent?: string;
  /** Absolute paths of folders that join agy's workspace. */
  addDirs: string[];
  /** More variables for agy. Their values are never shown. */
  env: Record<string, string>;
  /** For agy's own default sign-in. */
  automation: boolean;
  accounts: Record<string, AccountOptions>;
  routes: Record<string, string>;
  /** The models that take a turn when a quota is spent, in order. */
  fallback: string[];
  /** By `<model>` or `<account>/<model>`. */
  models: Record<string, { cost?: Rates }>;
}

/** In dollars for a million tokens. */
export interface Rates {
  input: number;
  output: number;
  cache_read?: number;
  cache_write?: number;
}

/** Every other sign-in is paid for by a subscription. */
export const paysPerToken = ({ accounts }: EngineConfig, account: string): boolean =>
  accounts[account]?.auth === 'api-key' || accounts[account]?.auth === 'enterprise';

export function defaultConfig(): EngineConfig {
  return {
    transport: 'auto',
    stateDir: join(stateHome(), 'opencode-agy'),
    idleTimeoutMs: 600_000,
    keepWarmMs: 900_000,
    terminationGraceMs: 3000,
    toolWaitMs: 150_000,
    sandbox: false,
    addDirs: [],
    env: {},
    automation: false,
    accounts: {},
    routes: {},
    fallback: [],
    models: {},
  };
}

export function stateHome(): string {
  const configured = process.env.XDG_STATE_HOME;
  // The XDG specification says to ignore a relative path.
  return configured && isAbsolute(configured) ? configured : join(homedir(), '.local', 'state');
}
