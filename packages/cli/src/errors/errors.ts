import { AgyError, type AgyErrorKind, plainText } from '@opencode-agy/engine';
import { exitCodes } from './exit-codes.ts';

const byKind: Partial<Record<AgyErrorKind, number>> = {
  'bad-input': exitCodes.badInput,
  'missing-binary': exitCodes.noAgy,
  outdated: exitCodes.noAgy,
  'signed-out': exitCodes.signedOut,
  quota: exitCodes.limited,
  'rate-limit': exitCodes.limited,
  limited: exitCodes.limited,
};

/** The user said no, or pressed Ctrl+C at a prompt. */
export class Cancelled extends Error {}

export const badInput = (message: string): AgyError => new AgyError({ kind: 'bad-input', message });

/** It may quote a config or agy, so it must not act on the terminal. */
export const messageOf = (error: unknown): string => plainText(error instanceof Error ? error.message : String(error));

export function exitCodeOf(error: unknown): number {
  if (error instanceof Cancelled) return exitCodes.cancelled;
  return (AgyError.is(error) && byKind[error.kind]) || exitCodes.failed;
}
