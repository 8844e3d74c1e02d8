// The options as users write them. The build copies these types into the published ones.
import type { AccountOptions } from '@opencode-agy/engine';

/** See docs/configuration.md. */
export interface AgyOptions {
  binary?: string;
  wsl?: { distro: string };
  transport?: 'auto' | 'acp' | 'headless';
  workdirMode?: 'session' | 'scratch';
  scratchRoot?: string;
  directory?: string;
  stateDir?: string;
  permissions?: 'opencode' | 'deny' | 'allow';
  toolCards?: 'changes' | 'all' | 'none';
  tools?: 'agy' | 'both' | 'opencode';
  sandbox?: boolean;
  agent?: string;
  addDirs?: string[];
  env?: Record<string, string>;
  imageInput?: boolean;
  timeoutMs?: number;
  idleTimeoutMs?: number;
  keepWarmMs?: number;
  terminationGraceMs?: number;
  toolWaitMs?: number;
  prewarm?: boolean;
  limits?: { interactive?: LaneOptions; automated?: LaneOptions };
  automation?: boolean;
  accounts?: Record<string, AccountOptions>;
  routes?: Record<string, string>;
  fallback?: string | string[];
  models?: Record<string, ModelOptions>;
}

export interface LaneOptions {
  concurrency?: number;
  minIntervalMs?: number;
  jitterMs?: number;
  windowMs?: number;
  maxPerWindow?: number;
  dailyCap?: number;
  maxQueue?: number;
  queueTimeoutMs?: number;
}

export interface ModelOptions {
  name?: string;
  limit?: { context?: number; output?: number };
  /** In dollars for a million tokens. */
  cost?: { input: number; output: number; cache_read?: number; cache_write?: number };
  variants?: Record<string, { agyModelId: string }>;
}

/** What one call takes as `providerOptions.agy`. */
export type AgyCallOptions = {
  /** Names the chat. Without it, a chat is known by its messages. */
  sessionId?: string;
  /** An effort, such as `low`, or a variant from the option `models`. */
  variant?: string;
  /** One of agy's full model ids, in place of the model's own. */
  agyModelId?: string;
};
