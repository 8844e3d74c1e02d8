import { withoutAnyKey } from '../text/secrets.ts';
import type { AgyErrorKind } from './error-kind.ts';

export type { AgyErrorKind };

/** What a spent quota covers: one model, the group that `/usage` puts the model in, or every model of the account. */
export type QuotaScope = 'model' | 'group' | 'account';

interface Wording {
  /** What happened, with no full stop at the end. */
  what: string;
  /** What to do about it, in whole sentences. */
  fix?: string;
  /** agy's own words, and where its log is. */
  detail?: string;
}

interface Facts {
  kind: AgyErrorKind;
  /** When a spent quota or a limit lifts, in epoch milliseconds. */
  resetsAt?: number;
  quotaScope?: QuotaScope;
  /** Set when Google answered, and refused. */
  httpStatus?: number;
  /** The model that Google names in the error. It need not be the one that the turn asked for. */
  model?: string;
  /** Another try may well work. */
  isTransient?: boolean;
  /** The process is of no more use, and a new one may work. By default, true of a crash and a timeout. */
  needsRestart?: boolean;
  cause?: unknown;
}

const marker = Symbol.for('opencode-agy.error');

export class AgyError extends Error {
  override readonly name = 'AgyError';
  readonly kind: AgyErrorKind;
  readonly what: string;
  readonly fix?: string;
  readonly detail?: string;
  readonly resetsAt?: number;
  readonly quotaScope?: QuotaScope;
  readonly httpStatus?: number;
  readonly model?: string;
  readonly isTransient: boolean;
  readonly needsRestart: boolean;

  /** `message` is short for a `what` that needs no separate `fix`. */
  constructor(facts: Facts & (Wording | { message: string })) {
    const { what, fix, detail }: Wording = 'what' in facts ? facts : { what: facts.message.replace(/\.$/, '') };
    const message = 'what' in facts ? [`${what}.`, fix, detail].filter(Boolean).join(' ') : facts.message;
    super(withoutAnyKey(message), { cause: facts.cause });
    this.kind = facts.kind;
    this.what = withoutAnyKey(what);
    this.fix = fix && withoutAnyKey(fix);
    this.detail = detail && withoutAnyKey(detail);
    this.resetsAt = facts.resetsAt;
    this.quotaScope = facts.quotaScope;
    this.httpStatus = facts.httpStatus;
    this.model = facts.model;
    this.isTransient = facts.isTransient ?? false;
    this.needsRestart = facts.needsRestart ?? (facts.kind === 'crash' || facts.kind === 'timeout');
    Object.defineProperty(this, marker, { value: true });
  }

  /** A host can load this module more than once, so `instanceof` is not enough. */
  static is(error: unknown, ...kinds: AgyErrorKind[]): error is AgyError {
    if (!(error instanceof Error && marker in error)) return false;
    return kinds.length === 0 || kinds.includes((error as unknown as AgyError).kind);
  }

  static from(error: unknown): AgyError {
    if (AgyError.is(error)) return error;
    const reason = error instanceof Error ? error.message : String(error);
    return new AgyError({ kind: 'failed', message: `The agy provider failed: ${reason}`, cause: error });
  }

  /** This failure, followed by the failure of what was tried in its place. `attempt` names that: "The fallback". */
  followedBy(attempt: string, later: AgyError): AgyError {
    const detail = [this.detail, `${attempt} failed too: ${later.message}`].filter(Boolean).join(' ');
    return new AgyError({ ...this, detail, cause: later });
  }
}
