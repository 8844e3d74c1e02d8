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

/** Every agent must be free to use it, since agy offers its own skills to all of them. */
function isAllowed(id: string, sources: ConfigSource[]): boolean {
  const configs = sources
    .filter(({ scope }) => scope !== 'project')
    .map(({ config }): Record<string, unknown> => ({ ...config }));
  const agents = configs.flatMap(({ agent, agents }) => [agent, agents].filter(isObject).flatMap(Object.values));
  const allows = (rules: Rule[]): boolean =>
    (rules.findLast(([tool, pattern]) => matches(String(tool), 'skill') && matches(String(pattern), id))?.[2] ??
      'allow') === 'allow';
  // An agent that has no tools but a few is no word on this skill.
  const aboutSkills = (agent: Record<string, unknown>): Rule[] => rulesIn(agent).filter(([tool]) => tool === 'skill');
  return allows(configs.flatMap(rulesIn)) && agents.filter(isObject).map(aboutSkills).every(allows);
}

type Rule = [tool: unknown, pattern: unknown, effect: unknown];

/** In either host's spelling, weakest first. */
function rulesIn({ tools, permission, permissions }: Record<string, unknown>): Rule[] {
  const entries = (given: unknown): [string, unknown][] =>
    isObject(given) ? Object.entries(given) : given === undefined ? [] : [['*', given]];
  return [
    ...entries(tools).map(([tool, isOn]): Rule => [tool, '*', isOn ? 'allow' : 'deny']),
    ...entries(permission).flatMap(([tool, given]) => entries(given).map((rule): Rule => [tool, ...rule])),
    ...[permissions]
      .flat()
      .filter(isObject)
      .map(({ action, resource, effect }): Rule => [action, resource, effect]),
  ];
}
