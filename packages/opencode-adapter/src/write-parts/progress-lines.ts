import { stepLabel } from '@opencode-agy/chat';
import type { Step } from '@opencode-agy/engine';

/** A step's line in the reasoning panel. */
export function stepLine(step: Step): string {
  const label = stepLabel(step);
  // A subagent's steps are read from its transcript, and are not timed.
  const note = `(${step.subagent ? 'by a subagent' : `${((step.durationMs ?? 0) / 1000).toFixed(1)}s`})`;
  if (step.status === 'running') return `▸ tool ${label}…`;
  if (step.status === 'unfinished') return `✗ ${label} unfinished`;
  if (step.status === 'failed') return `✗ ${label} failed`;
  return step.exitCode ? `✗ ${label} failed with exit ${step.exitCode} ${note}` : `✓ ${label} ${note}`;
}

const ownLine =
  /^(\[Assistant reasoning\]: )?(\*\*)?(⚑ |⟲ |◆ (model:|agy) |… (still w|W)aiting|… .*trying again$|▸ (tool|response:|subagent) |● response ).*\n?/gm;

/** Our notices and progress lines are for the user, and must never reach agy as part of a history. */
export const withoutOwnLines = (text: string): string => text.replace(ownLine, '');

export const stepResults = (reasoning: string): string => reasoning.match(/^[✓✗] .*/gm)?.join('\n') ?? '';
