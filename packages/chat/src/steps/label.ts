import { relative } from 'node:path';
import { isInside, oneLine, type Step } from '@opencode-agy/engine';

type Labelled = Pick<Step, 'name' | 'action' | 'input' | 'directory'>;

/** The tool and its most telling parameter, on one harmless line. */
export function stepLabel(step: Labelled): string {
  const parameter = mostTelling(step);
  return `${oneLine(step.name, 60)}${parameter ? ` (${oneLine(parameter[0], 30)}: ${oneLine(parameter[1])})` : ''}`;
}

export const shortPath = (path: string, directory: string): string =>
  isInside(directory, path) ? relative(directory, path) || '.' : path;

function mostTelling({ action, input, directory }: Labelled): [name: string, value: string] | undefined {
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
    case 'web-search':
      return ['query', action.query];
    case 'subagent':
      return ['role', action.role];
    case 'timer':
      return ['prompt', action.prompt];
    default: {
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
