/** `automated` is for prompts that another agent wrote. */
export type Lane = 'interactive' | 'automated';

/** 0 turns a limit off. */
export interface LaneLimits {
  /** Turns that run at once. */
  concurrency: number;
  /** The least time between two starts. */
  minIntervalMs: number;
  /** Up to this much is added to `minIntervalMs`, at random. */
  jitterMs: number;
  windowMs: number;
  /** Starts in any `windowMs`. */
  maxPerWindow: number;
  /** Starts in a local day. */
  dailyCap: number;
  /** Turns that may wait. */
  maxQueue: number;
  queueTimeoutMs: number;
}

export type LimitOptions = Partial<Record<Lane, Partial<LaneLimits>>>;
