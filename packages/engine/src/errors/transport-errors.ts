import { AgyError } from './agy-error.ts';

export const oversizeLine = (kind: 'protocol' | 'crash'): AgyError =>
  new AgyError({
    kind,
    what: 'agy sent a single message of over 32 MB, which is past the limit',
    fix: 'Ask it for less output at a time.',
  });

export const closedError = (): AgyError =>
  new AgyError({
    kind: 'failed',
    what: 'The agy provider was closed or reloaded during the turn',
    fix: 'Ask agy to go on.',
  });

/** `request` is the one that went unanswered, where the protocol has requests. */
export const notReady = (timeoutMs: number, request?: string): AgyError =>
  new AgyError({
    kind: 'timeout',
    what: `agy did not get ready in ${timeoutMs / 1000} s${request ? ` (${request})` : ''}`,
    fix: 'Check that `agy` starts in a terminal; a slow MCP server in its config can cause this.',
    isTransient: true,
  });
