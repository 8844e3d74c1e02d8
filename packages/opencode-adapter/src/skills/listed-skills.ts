// The hosts' prompts list the skills that this agent may use, so nobody has to ask the host or apply its rules.
import { existsSync } from 'node:fs';
import { basename, dirname, isAbsolute } from 'node:path';
import { fileURLToPath } from 'node:url';
import { orUndefined } from '@opencode-agy/engine';
import type { Skill } from '../host.ts';
import { unescapeHtml } from '../unescape-html.ts';

const opening = 'Skills provide specialized instructions';
const entry =
  /<skill>\n(?: *<id>(.*)<\/id>\n)? *<name>(.*)<\/name>\n *<description>([\s\S]*?)<\/description>\n(?: *<location>(.*)<\/location>\n)? *<\/skill>/g;
const withdrawn = /^The following skill IDs are no longer available and must not be used: (.*)\.$/m;
const replacesAll =
  /^(The available skills have changed\. This list supersedes|Skill guidance is no longer available)/m;

/**
 * OpenCode 2 reports a change in one of the `updates`, and gives the files apart, as `paths`. The skills that are
 * built into a host have no file, and are left out.
 */
export function listedSkills(system: string, updates: string[], paths: Record<string, string> = {}): Skill[] {
  const start = system.lastIndexOf(opening);
  const skills = new Map<string, Skill>();
  for (const text of [start < 0 ? '' : system.slice(start), ...updates]) {
    if (replacesAll.test(text)) skills.clear();
    for (const id of withdrawn.exec(text)?.[1]?.split(', ') ?? []) skills.delete(id);
    for (const [, givenId, name = '', description = '', location] of text.matchAll(entry)) {
      const id = givenId ?? name;
      const path = location ? toPath(location) : Object.hasOwn(paths, id) && paths[id];
      if (!path || !isAbsolute(path)) continue;
      skills.set(id, {
        id,
        name,
        description,
        path,
        folder: basename(path) === 'SKILL.md' ? dirname(path) : undefined,
      });
    }
  }
  return [...skills.values()].filter(({ path }) => existsSync(path));
}

/** OpenCode 1 writes a path with HTML's escapes, and its older versions a URL. */
const toPath = (location: string): string | undefined =>
  location.startsWith('file:') ? orUndefined(() => fileURLToPath(location)) : unescapeHtml(location);
