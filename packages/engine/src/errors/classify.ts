import prettyMs from 'pretty-ms';
import { oneLine } from '../text/plain-text.ts';
import { AgyError } from './agy-error.ts';
import { type Cause, knownFailures } from './known-failures.ts';
import { readFailure } from './read-failure.ts';

const unknown: Cause = { kind: 'failed', what: 'agy failed', fix: 'If it happens again, run `opencode-agy doctor`.' };
/** Google's longest errors have some 3,000 characters. */
const longestFailure = 16_000;

/**
 * Turns agy's own account of a failure into a typed error. Pass error fields, notices and stderr only: the model's
 * words and a tool's output can mention anything.
 */
export function classify(explanation: string, log?: string): AgyError {
  const text = explanation.slice(0, longestFailure);
  const { httpStatus, model, waitMs } = readFailure(text);
  const cause = findCause(text, httpStatus) ?? unknown;
  const wait = cause.kind === 'quota' ? waitMs : undefined;
  return new AgyError({
    ...cause,
    what: wait ? `${cause.what}; it resets in ${prettyMs(wait, { unitCount: 2 })}` : cause.what,
    detail: quoteAgy(text, log),
    httpStatus,
    model,
    resetsAt: wait === undefined ? undefined : Date.now() + wait,
  });
}

/** Whether a text is recognisably an error of agy's or Google's. */
export function isKnownFailure(explanation: string): boolean {
  const text = explanation.slice(0, longestFailure);
  return readFailure(text).httpStatus !== undefined || findCause(text, undefined) !== undefined;
}

export function quoteAgy(explanation: string, log?: string): string {
  const said = oneLine(withoutSignInLinks(explanation), 600);
  return [said && `agy said: ${said}`, log && `(log: ${log})`].filter(Boolean).join(' ');
}

/** A sign-in link carries one-time secrets in its query. */
export const withoutSignInLinks = (text: string): string =>
  text.replace(/https?:\/\/[^\s?]{1,500}\?[^\s"]+/g, '<link removed>');

/** The status narrows the causes down, and the subject picks among them. Without a status the subject has to do. */
const findCause = (text: string, status: number | undefined): Cause | undefined =>
  knownFailures.find(({ statuses, subject }) =>
    status === undefined ? subject?.test(text) : statuses.includes(status) && (subject?.test(text) ?? true),
  );
