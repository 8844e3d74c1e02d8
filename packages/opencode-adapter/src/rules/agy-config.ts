import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { agyFolders, programLists } from '@opencode-agy/chat';
import { isInside, orUndefined, realPath, usualAgyDir } from '@opencode-agy/engine';
import type { Place } from './paths.ts';

const entries = [...programLists, 'plugins', 'agents'];

// Some file systems ignore letter case, and Windows also ignores a closing dot or space, and what follows a colon.
const inProjectFolder =
  /\/[._]agents?[. ]*\/(hooks\.json|mcp_config\.json|plugins(\.json|\.txt)?|agents)[. ]*($|[/:])/iu;
/** The user's own agy folder, or that of a named account. */
const inAgyFolder =
  /\/(\.gemini|accounts\/[^/]+\/gemini)[. ]*\/(config|(antigravity-cli\/([^/]+\/)?)?(settings\.json|hooks\.json|mcp_config\.json|plugins))[. ]*($|[/:])/iu;

/** Whether what is written to this file can make agy start a program or stop asking. */
export function isAgyConfig(path: string, place: Place): boolean {
  const real = realPath(path);
  const names = [path, real].map((name) => name.replaceAll('\\', '/'));
  if (names.some((name) => inProjectFolder.test(name) || inAgyFolder.test(name))) return true;
  // The config can itself be a link, to a file with any name.
  const configs = configPaths(place);
  return [...configs, ...(place.guest?.realPaths(configs) ?? [])].some((config) =>
    isInside(realPath(config).toLowerCase(), real.toLowerCase()),
  );
}

function configPaths({ workdir, worktree, addDirs = [], guest }: Place): string[] {
  const home = usualAgyDir(guest);
  const inProject = [...new Set([workdir, worktree, ...addDirs])].flatMap((root) =>
    agyFolders.map((name) => join(root, name)),
  );
  const folders = [...inProject, join(home, 'config')].filter((folder) => existsSync(folder));
  return [
    ...folders.flatMap((folder) => [...entries.map((entry) => join(folder, entry)), ...pluginPaths(folder)]),
    ...[join(home, 'config'), join(home, 'config', 'config.json'), join(home, 'antigravity-cli', 'settings.json')],
  ];
}

function pluginPaths(folder: string): string[] {
  const plugins = orUndefined(() => readdirSync(join(folder, 'plugins'))) ?? [];
  return plugins.flatMap((plugin) => ['', ...entries].map((entry) => join(folder, 'plugins', plugin, entry)));
}
