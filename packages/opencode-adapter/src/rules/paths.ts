import { statSync } from 'node:fs';
import { dirname, parse, relative } from 'node:path';
import { type Guest, isInside, orUndefined, realPath } from '@opencode-agy/engine';
import type { Need, Skill } from '../host.ts';

export interface Project {
  /** Undefined without a host. */
  hostVersion?: 1 | 2;
  directory: string;
  /** The project's root. `/` outside git. */
  worktree: string;
  /** The folders that the user has added to the workspace. */
  addDirs?: string[];
  skills?: Skill[];
  /** Where agy runs, if that is WSL. Its commands are then bash's, with Linux's paths. */
  guest?: Guest;
}

export interface Place extends Project {
  /** Where agy works. */
  workdir: string;
}

/** A file as the host's rules name it. A rule must hold both for the path and for where its links lead. */
export function ruleNames(path: string, place: Place): string[] {
  const names = [(given: string) => given, realPath].map((follow) => {
    const file = follow(path);
    if (place.hostVersion !== 2) return relative(follow(place.worktree), file);
    return withSlashes(
      rootsOf(place, follow).some(holds(file)) ? relative(follow(place.directory), file) || '.' : file,
    );
  });
  return [...new Set(names)];
}

/**
 * What the hosts ask before they touch these paths: nothing, if all of them are in the project. In an added folder
 * only a rule that denies counts.
 */
export function outsideNeeds(paths: string[], place: Place): Need[] {
  const roots = rootsOf(place, realPath);
  const outside = [...new Set(paths)].map((path) => realPath(path)).filter((path) => !roots.some(holds(path)));
  if (outside.length === 0) return [];
  const added = (place.addDirs ?? []).map((folder) => realPath(folder));
  const patterns = [...new Set(outside.filter((path) => !added.some(holds(path))).map(folderPattern))];
  // The user's rule may name a link, such as /tmp on macOS, and not where it leads.
  const givenRoots = rootsOf(place, (folder) => folder);
  const asGiven = paths.filter((path) => !givenRoots.some(holds(path))).map(folderPattern);
  const unasked = [...new Set([...outside.map(folderPattern), ...asGiven])].filter(
    (pattern) => !patterns.includes(pattern) && !pattern.includes('/../'),
  );
  const permission = 'external_directory';
  return [
    ...(patterns.length > 0 ? [{ permission, patterns, always: patterns }] : []),
    ...(unasked.length > 0 ? [{ permission, patterns: unasked, always: unasked, neverAsks: true }] : []),
  ];
}

function folderPattern(path: string): string {
  const isFolder = orUndefined(() => statSync(path, { throwIfNoEntry: false })?.isDirectory());
  return `${withSlashes(isFolder ? path : dirname(path)).replace(/\/$/, '')}/*`;
}

const rootsOf = ({ workdir, directory, worktree }: Place, follow: (path: string) => string): string[] =>
  [...new Set([workdir, directory, worktree])]
    .filter((folder) => folder !== parse(folder).root)
    .map((folder) => follow(folder));

const holds = (path: string) => (folder: string) => isInside(folder, path);

const withSlashes = (path: string): string => path.replaceAll('\\', '/');
