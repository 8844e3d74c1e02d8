import { statSync } from 'node:fs';
import { dirname, parse, relative } from 'node:path';
import { stepLabel } from '@opencode-agy/chat';
import { isInside, orUndefined, realPath, type Step, underFolder } from '@opencode-agy/engine';
import type { Need } from '../host.ts';
import { unknownKind } from '../host.ts';
import { sha256 } from '../read-call/read-history.ts';
import { splitShell } from './shell.ts';

export interface Place {
  hostVersion?: 1 | 2;
  /** Where agy works. */
  workdir: string;
  directory: string;
  worktree: string;
}

export function needsOf(step: Step, place: Place, diff = ''): Need[] {
  const { action } = step;
  switch (action.kind) {
    case 'command': {
      const shell = place.hostVersion === 2 ? 'shell' : 'bash';
      const parts = splitShell(action.command);
      const cwd = action.directory ?? place.workdir;
      const outside = outsideNeeds([cwd, ...(parts?.paths ?? []).map((path) => underFolder(cwd, path))], place);
      const shown = { command: action.command };
      if (parts) return [...outside, { permission: shell, patterns: parts.commands, always: parts.always, shown }];
      const whole = sha256(action.command);
      return [
        ...outside,
        { permission: shell, patterns: [action.command], always: [], denyOnly: true },
        { permission: `${unknownKind} ${stepLabel(step)}`, patterns: [whole], always: [whole], shown },
      ];
    }
    case 'edit':
    case 'read': {
      // A rule must hold for a file under both of its names.
      const patterns = [
        ...new Set([rulePath(action.path, place, (path) => path), rulePath(action.path, place, realPath)]),
      ];
      const shown = action.kind === 'edit' ? { filepath: action.path, diff } : undefined;
      return [...outsideNeeds([action.path], place), { permission: action.kind, patterns, always: ['*'], shown }];
    }
    case 'search':
      return [
        ...outsideNeeds(action.path ? [action.path] : [], place),
        { permission: isGlob(step) ? 'glob' : 'grep', patterns: [action.pattern], always: ['*'] },
      ];
    case 'fetch':
      return [{ permission: 'webfetch', patterns: [action.url], always: ['*'] }];
    default:
      return [
        { permission: `${unknownKind} ${toolName(step).replace(/[^\w./-]/g, '_')}`, patterns: ['*'], always: ['*'] },
      ];
  }
}

export const isGlob = (step: Step): boolean => /find|glob/.test(step.name);

/** A tool that agy loads lazily is called through one generic tool, which "always" must not open for all. */
const toolName = ({ name, input }: Step): string =>
  name === 'call_mcp_tool' ? `mcp_${input.ServerName}_${input.ToolName}` : name;

function outsideNeeds(paths: string[], place: Place): Need[] {
  const folders = paths
    .map((path) => realPath(path))
    .filter((path) => !inProject(path, place, realPath))
    .map((path) =>
      `${orUndefined(() => statSync(path).isDirectory()) ? path : dirname(path)}/*`
        .replaceAll('\\', '/')
        .replace('//', '/'),
    );
  const patterns = [...new Set(folders)];
  return patterns.length > 0 ? [{ permission: 'external_directory', patterns, always: patterns }] : [];
}

/** Outside git the hosts give `/` as the worktree. */
const inProject = (path: string, { workdir, directory, worktree }: Place, real: (path: string) => string): boolean =>
  [workdir, directory, worktree].some((folder) => folder !== parse(folder).root && isInside(real(folder), path));

function rulePath(given: string, place: Place, real: (path: string) => string): string {
  const path = real(given);
  if (place.hostVersion !== 2) return relative(real(place.worktree), path);
  return (inProject(path, place, real) ? relative(real(place.directory), path) : path).replaceAll('\\', '/');
}
