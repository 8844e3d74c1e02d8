import { existsSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { type Guest, oneLine, realPath, usualAgyDir } from '@opencode-agy/engine';
import type { Skill } from '../host.ts';

const lead =
  "The user has these skills besides your own. When a task matches one's description, read its file first and follow it. Relative paths in a skill start at its file's folder.";
/** The limit of the Agent Skills format. */
const maxDescription = 1024;
/** Descriptions are shortened to share this, so that many skills do not crowd out the user's instructions. */
const allDescriptions = 30_000;
const maxSkills = 250;

/** Whether agy finds this skill by itself: in one of the project's `roots`, or linked into its own config. */
export function agyHasSkill({ folder }: Skill, roots: string[], guest?: Guest): boolean {
  if (!folder) return false;
  if (roots.some((root) => dirname(folder) === join(root, '.agents', 'skills'))) return true;
  const link = join(usualAgyDir(guest), 'config', 'skills', basename(folder));
  return existsSync(link) && realPath(link) === realPath(folder);
}

/** The part of agy's instructions that tells it of these skills. */
export function describeSkills(skills: Skill[], guest?: Guest): string | undefined {
  const named = (path: string): string => guest?.toGuest(path) ?? path;
  if (skills.length === 0) return undefined;
  const listed = skills.slice(0, maxSkills);
  const room = Math.min(maxDescription, Math.ceil(allDescriptions / listed.length));
  const lines = listed.map(
    ({ name, description, path }) => `- ${oneLine(name)} (${named(path)}): ${oneLine(description, room)}`,
  );
  const folders = new Set(skills.slice(maxSkills).map(({ path, folder }) => named(dirname(folder ?? path))));
  const rest = folders.size > 0 ? [`There are more skills in: ${[...folders].slice(0, 20).join(', ')}`] : [];
  return [lead, ...lines, ...rest].join('\n');
}
