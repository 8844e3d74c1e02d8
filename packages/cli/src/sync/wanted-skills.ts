import { basename, dirname } from 'node:path';
import { type ConfigSource, globalSkillRoots, isObject, matches, skillFiles } from '@opencode-agy/opencode-adapter';
import { readSkillHeader } from '@opencode-agy/opencode-adapter/front-matter';
import type { UserConfig } from '../config/user-config.ts';
import { withTilde } from '../terminal/output.ts';
import type { Wanted } from './wanted.ts';

/** The folder of each skill that the user has in every project, by the folder's name. */
export function wantedSkills({ sources, version }: UserConfig): Wanted<string> {
  const wanted: Wanted<string> = { items: new Map(), skipped: [] };
  for (const file of globalSkillRoots(sources, version).flatMap((root) => skillFiles(root))) {
    const name = basename(dirname(file));
    const header = readSkillHeader(file, version);
    if ('problem' in header)
      wanted.skipped.push({ name, reason: `${header.problem}, in ${withTilde(file)}`, keepsCopy: true });
    else if (!header.isForModels)
      wanted.skipped.push({ name, reason: 'it is only for you to invoke, and agy would use it unasked' });
    else if (!isAllowed(version === 1 ? header.name : name, sources))
      wanted.skipped.push({ name, reason: 'your OpenCode rules restrict it, and agy reads its own skills unasked' });
    else wanted.items.set(name, dirname(file));
  }
  return wanted;
}

/** By the last of the user's rules for `skill` that matches, in either host's spelling. */
function isAllowed(id: string, sources: ConfigSource[]): boolean {
  const rules = sources
    .filter(({ scope }) => scope !== 'project')
    .flatMap(({ config: { permission, permissions } }): [unknown, unknown][] => {
      const given = isObject(permission) ? (permission.skill ?? {}) : {};
      const listed = [permissions]
        .flat()
        .filter(isObject)
        .filter(({ action }) => action === 'skill');
      return [
        ...Object.entries(isObject(given) ? given : { '*': given }),
        ...listed.map(({ resource, effect }): [unknown, unknown] => [resource, effect]),
      ];
    });
  return (rules.findLast(([pattern]) => matches(String(pattern), id))?.[1] ?? 'allow') === 'allow';
}
