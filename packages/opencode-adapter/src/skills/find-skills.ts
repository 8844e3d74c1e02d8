// Where each OpenCode looks for skills, as the sources of 1.19.5 and 2.2.5 have it.
import { existsSync, readdirSync } from 'node:fs';
import { homedir } from 'node:os';
import { isAbsolute, join, resolve } from 'node:path';
import { orUndefined } from '@opencode-agy/engine';
import { globalConfigFolder, type HostVersion } from '../config/config-paths.ts';
import type { ConfigSource } from '../config/host-config.ts';
import { isObject } from '../config/parse-config.ts';

const maxDepth = 6;

/** The folders with the skills that the user has in every project, weakest first. */
export function globalSkillRoots(sources: ConfigSource[], version: HostVersion): string[] {
  const home = homedir();
  const { OPENCODE_CONFIG_DIR } = process.env;
  const configs = [
    globalConfigFolder(version),
    join(home, '.opencode'),
    ...(OPENCODE_CONFIG_DIR ? [resolve(OPENCODE_CONFIG_DIR)] : []),
  ];
  const named = sources
    .filter(({ scope }) => scope !== 'project')
    .flatMap(({ config: { skills } }) => (isObject(skills) ? skills.paths : skills) ?? [])
    .map((path) => String(path).replace(/^~(?=\/)/, () => home))
    .filter((path) => isAbsolute(path));
  return [...new Set([...ofOtherTools(home, version), ...configs.flatMap(inConfigFolder), ...named])];
}

export const projectSkillRoots = (folder: string, version: HostVersion): string[] => [
  ...ofOtherTools(folder, version),
  ...inConfigFolder(join(folder, '.opencode')),
];

/** Every `SKILL.md` under a folder. */
export function skillFiles(folder: string, depth = 0): string[] {
  const file = join(folder, 'SKILL.md');
  if (existsSync(file)) return [file];
  const entries = depth < maxDepth ? orUndefined(() => readdirSync(folder, { withFileTypes: true })) : undefined;
  return (entries ?? [])
    .filter((entry) => !entry.isFile() && !entry.name.startsWith('.') && entry.name !== 'node_modules')
    .map(({ name }) => name)
    .sort()
    .flatMap((name) => skillFiles(join(folder, name), depth + 1));
}

const inConfigFolder = (folder: string): string[] => [join(folder, 'skill'), join(folder, 'skills')];

function ofOtherTools(folder: string, version: HostVersion): string[] {
  const isOff = (what: string): boolean =>
    version === 1 && /^(1|true)$/i.test(process.env[`OPENCODE_DISABLE_${what}`] ?? '');
  if (isOff('EXTERNAL_SKILLS')) return [];
  const tools = isOff('CLAUDE_CODE') || isOff('CLAUDE_CODE_SKILLS') ? ['.agents'] : ['.claude', '.agents'];
  return tools.map((tool) => join(folder, tool, 'skills'));
}
