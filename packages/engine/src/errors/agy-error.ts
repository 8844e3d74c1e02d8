export type AgyErrorKind =
  | 'missing-binary'
  | 'outdated'
  | 'signed-out'
  | 'quota'
  | 'rate-limit'
  | 'capacity'
  | 'network'
  | 'region'
  | 'suspended'
  | 'unknown-model'
  | 'timeout'
  | 'crash'
  | 'protocol'
  /** agy reported a failure of no known kind. */
  | 'failed'
  /** agy no longer has the conversation that we asked for. */
  | 'conversation-lost'
  /** An option, an account or the message itself cannot be used. */
  | 'bad-input'
  /** A permission, plan mode or the account's `automation` setting forbids it. */
  | 'forbidden'
  /** Our own limiter refused: a cap, a full queue or an open breaker. */
  | 'limited';

export interface AgyErrorFacts {
  kind: AgyErrorKind;
  /** What happened and what to do about it. */
  message: string;
  /** When a spent quota or a limit lifts, in epoch milliseconds. */
  resetsAt?: number;
  /** A new process may well not have this failure. */
  passing?: boolean;
  cause?: unknown;
}

const marker = Symbol.for('opencode-agy.error');

export class AgyError extends Error {
  override readonly name = 'AgyError';
  readonly kind: AgyErrorKind;
  readonly resetsAt?: number;
  readonly passing: boolean;

  constructor({ kind, message, resetsAt, passing = false, cause }: AgyErrorFacts) {
    super(message, { cause });
    this.kind = kind;
    this.resetsAt = resetsAt;
    this.passing = passing;
    Object.defineProperty(this, marker, { value: true });
  }

  /** OpenCode can load this module more than once, so `instanceof` is not enough. */
  static is(error: unknown, ...kinds: AgyErrorKind[]): error is AgyError {
    if (!(error instanceof Error && marker in error)) return false;
    return kinds.length === 0 || kinds.includes((error as unknown as AgyError).kind);
  }

  static from(error: unknown): AgyError {
    if (AgyError.is(error)) return error;
    const reason = error instanceof Error ? error.message : String(error);
    return new AgyError({ kind: 'failed', message: `The agy provider failed: ${reason}`, cause: error });
  }
}
