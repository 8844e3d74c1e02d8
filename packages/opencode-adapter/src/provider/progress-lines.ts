import { relative } from 'node:path';
import { isInside, oneLine, type Step } from '@opencode-agy/engine';

/** A step's line in the reasoning panel. */
export function stepLine(step: Step, directory: string): string {
  const label = stepLabel(step, directory);
  const seconds = `(${((step.durationMs ?? 0) / 1000).toFixed(1)}s)`;
  if (step.status === 'running') return `▸ tool ${label}…`;
  if (step.status === 'unfinished') return `✗ ${label} unfinished`;
  if (step.status === 'failed') return `✗ ${label} failed`;
  return step.exitCode ? `✗ ${label} failed with exit ${step.exitCode} ${seconds}` : `✓ ${label} ${seconds}`;
}

/** The tool and its most telling parameter, on one harmless line. */
export function stepLabel(step: Step, directory: string): string {
  const parameter = mostTelling(step, directory);
  return `${oneLine(step.name, 60)}${parameter ? ` (${oneLine(parameter[0], 30)}: ${oneLine(parameter[1])})` : ''}`;
}

export const shortPath = (path: string, directory: string): string =>
  isInside(directory, path) ? relative(directory, path) || '.' : path;

const ownLine =
  /^(\[Assistant reasoning\]: )?(⚑ |⟲ |◆ model: |… (still w|W)aiting|… .*trying again$|▸ (tool|response:) |● response ).*\n?/gm;

/** Our notices and progress lines are for the user, and must never reach agy as part of a history. */
export const withoutOwnLines = (text: string): string => text.replace(ownLine, '');

export const stepResults = (reasoning: string): string => reasoning.match(/^[✓✗] .*/gm)?.join('\n') ?? '';

function mostTelling({ action, input }: Step, directory: string): [name: string, value: string] | undefined {
  switch (action.kind) {
    case 'command':
      return ['command', action.command];
    case 'edit':
    case 'read':
      return ['path', shortPath(action.path, directory)];
    case 'search':
      return ['pattern', action.pattern];
    case 'fetch':
      return ['url', action.url];
    case 'other': {
      const texts = Object.entries(input).filter(
        (entry): entry is [string, string] => typeof entry[1] === 'string' && entry[1] !== '',
      );
      const telling =
        texts.find(([key]) => /path|file|command|pattern|query|url|toolname/i.test(key)) ??
        texts.find(([key]) => key !== 'toolSummary');
      return telling && [telling[0].toLowerCase(), telling[1]];
    }
  }
}
