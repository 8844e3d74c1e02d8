import type { Plugin } from '@opencode/plugin';

const known = new WeakMap<Plugin.Context, Record<string, string>>();

/** Each skill's file by its id. The host is asked once, and again when it has announced a change. */
export async function skillPaths(context: Plugin.Context): Promise<Record<string, string>> {
  const paths =
    known.get(context) ?? Object.fromEntries((await context.skill.list()).data.map(({ id, path }) => [id, path]));
  known.set(context, paths);
  return paths;
}

export const forgetSkillPaths = (context: Plugin.Context): void => void known.delete(context);
