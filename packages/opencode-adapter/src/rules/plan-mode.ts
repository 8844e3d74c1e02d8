import { homedir } from 'node:os';
import { join, resolve } from 'node:path';
import { isInside, realPath, type Step, underFolder } from '@opencode-agy/engine';
import type { Effect } from '../host.ts';
import { isHarmless } from './harmless.ts';
import type { Place } from './paths.ts';
import { splitShell } from './shell.ts';

/** The most that plan mode grants a step. The user's rules can grant less. */
export function planModeEffect({ action }: Step, place: Place): Effect {
  switch (action.kind) {
    case 'edit':
      return isPlanFile(realPath(action.path), place) ? 'allow' : 'deny';
    case 'command': {
      const cwd = action.directory ?? place.workdir;
      const { guest } = place;
      // The shell removes `..` as text, and other programs leave it to the file system.
      const ways = (folder: string): string[] =>
        guest
          ? [guest.resolve(cwd, folder), ...guest.follow(cwd, [folder])]
          : [resolve(cwd, folder), underFolder(cwd, folder)];
      const isHome = (folder: string): boolean =>
        ways(folder).every((path) => realPath(path) === realPath(place.workdir));
      return splitShell(action.command, guest) && isHarmless(action.command, isHome, guest) ? 'allow' : 'ask';
    }
    case 'subagent':
      // Its steps come here one by one, but for the start of the browser.
      return action.type === 'browser' ? 'ask' : 'allow';
    case 'other':
      return 'ask';
    default:
      return 'allow';
  }
}

/** The files that each host's plan agent may write. A project's link in place of the folder does not count. */
function isPlanFile(path: string, { hostVersion, worktree }: Place): boolean {
  if (hostVersion === 2) return isInside(realPath(join(homedir(), '.opencode', 'plan')), path);
  const data = process.env.XDG_DATA_HOME || join(homedir(), '.local', 'share');
  const folders = [join(realPath(worktree), '.opencode', 'plans'), realPath(join(data, 'opencode', 'plans'))];
  return hostVersion === 1 && path.endsWith('.md') && folders.some((folder) => isInside(folder, path));
}
