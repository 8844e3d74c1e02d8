// The package's published types. The build copies this file, and the source is checked against it.
import type { LanguageModelV3, ProviderV3 } from '@ai-sdk/provider';

/** agy as an AI SDK provider. It starts nothing until a model is called, and a bad option fails that call. */
export declare function createAgyProvider(options?: AgyOptions): AgyProvider;

export interface AgyProvider extends ProviderV3 {
  (modelId: string): LanguageModelV3;
  /** Starts agy and one conversation now, so that the first call does not wait for them. */
  prewarm(modelId?: string): Promise<void>;
  /** Ends agy's processes. A script does not have to call it in order to exit. */
  close(): Promise<void>;
}

/** See docs/configuration.md. */
export interface AgyOptions {
  binary?: string;
  transport?: 'auto' | 'acp' | 'headless';
  workdirMode?: 'session' | 'scratch';
  scratchRoot?: string;
  directory?: string;
  stateDir?: string;
  permissions?: 'opencode' | 'deny' | 'allow';
  toolCards?: 'changes' | 'all' | 'none';
  tools?: 'agy' | 'both' | 'opencode';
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
  fallback?: string;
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

export interface AccountOptions {
  auth: 'login' | 'api-key' | 'enterprise';
  apiKeyEnv?: string;
  baseUrl?: string;
  automation?: boolean;
}

export interface ModelOptions {
  name?: string;
  limit?: { context?: number; output?: number };
  variants?: Record<string, { agyModelId: string }>;
}
