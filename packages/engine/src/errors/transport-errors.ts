import { AgyError } from './agy-error.ts';

export const oversizeLine = (kind: 'protocol' | 'crash'): AgyError =>
  new AgyError({
    kind,
    message: 'agy sent a single message of over 32 MB, which is past the limit. Ask it for less output at a time.',
  });

export const closedError = (): AgyError =>
  new AgyError({
    kind: 'failed',
    message: 'The agy provider was closed or reloaded during the turn. Ask agy to go on.',
  });

/** `request` is the one that went unanswered, where the protocol has requests. */
export const notReady = (timeoutMs: number, request?: string): AgyError =>
  new AgyError({
    kind: 'timeout',
    message: `agy did not get ready in ${timeoutMs / 1000} s${request ? ` (${request})` : ''}. Check that \`agy\` starts in a terminal; a slow MCP server in its config can cause this.`,
    isTransient: true,
  });
