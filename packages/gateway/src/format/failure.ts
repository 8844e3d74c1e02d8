import { AgyError, type AgyErrorKind } from '@opencode-agy/engine';

/** Why a request gets no answer. */
export class Failure extends Error {
  constructor(
    readonly status: number,
    /** One word for the log and for programs. Unlike the message, it never quotes anybody. */
    readonly code: string,
    message: string,
    /** In epoch milliseconds. */
    readonly resetsAt?: number,
  ) {
    super(message);
  }

  static from(error: unknown): Failure {
    if (error instanceof Failure) return error;
    const { kind, message, resetsAt } = AgyError.from(error);
    return new Failure(statuses[kind] ?? 502, kind, message, resetsAt);
  }
}

export const badRequest = (message: string): Failure => new Failure(400, 'bad-input', message);

// 401 is kept for the gateway's own key.
const statuses: Partial<Record<AgyErrorKind, number>> = {
  'bad-input': 400,
  refused: 400,
  'signed-out': 403,
  forbidden: 403,
  region: 403,
  suspended: 403,
  ineligible: 403,
  'unknown-model': 404,
  quota: 429,
  'rate-limit': 429,
  limited: 429,
  capacity: 503,
  timeout: 504,
};
