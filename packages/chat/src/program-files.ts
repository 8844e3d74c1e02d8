import { existsSync, readdirSync, readFileSync, statSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { type Guest, orUndefined, realPath } from '@opencode-agy/engine';
import { LRUCache } from 'lru-cache';

/** The folders in which agy looks for a project's own config. */
export const agyFolders = ['.agents', '.agent', '_agents', '_agent'];
/** The last two name other folders that hold plugins. */
export const programLists = ['hooks.json', 'mcp_config.json', 'plugins.json', 'plugins.txt'];

const emptyList = /^\s*\{\s*("mcpServers"\s*:\s*\{\s*\}\s*)?\}\s*$/;

export interface ProgramFile {
  path: string;
  text: string;
}

const placesIn = (root: string): string[] => agyFolders.map((name) => join(root, name));

/** Kept, so that a turn in a plain project costs one look at each. */
const placesFor = new LRUCache<string, string[]>({
  max: 100,
  memoMethod: (directory) => [...new Set([directory, realPath(directory)].flatMap(upToRepository))].flatMap(placesIn),
});

/** The files of a project from which agy starts programs, unasked, when it works in `directory`. */
export function programFiles(directory: string, addDirs: string[], guest?: Guest): ProgramFile[] {
  // Windows finds nothing behind a link that Linux has made.
  const reach = (paths: string[]): string[] => guest?.realPaths(paths) ?? paths;
  const find = (folders: string[], names: string[]): string[] =>
    reach(folders.flatMap((folder) => names.map((name) => join(folder, name))));
  const allIn = (folders: string[], name: string): string[] => reach(find(folders, [name]).flatMap(entriesOf));
  const own = reach([...placesFor.memo(directory), ...addDirs.flatMap(placesIn)]).filter((one) => existsSync(one));
  const folders = [...own, ...allIn(own, 'plugins')];
  const agents = allIn(folders, 'agents');
  return [
    ...find(folders, programLists)
      .flatMap(read)
      .filter(({ text }) => !emptyList.test(text)),
    ...[...agents, ...find(agents, ['agent.md'])].flatMap(read).filter(namesPrograms),
  ];
}

/** Outside a repository agy looks only in the folder itself. */
function upToRepository(directory: string): string[] {
  const folders: string[] = [];
  for (let folder = directory; !folders.includes(folder); folder = dirname(folder)) {
    folders.push(folder);
    if (existsSync(join(folder, '.git'))) return folders;
  }
  return [directory];
}

/** An agent's front matter can name servers of its own. */
const namesPrograms = ({ text }: ProgramFile): boolean => /(mcp_?servers|hooks)["']?\s*:/i.test(text);

const entriesOf = (folder: string): string[] =>
  (orUndefined(() => readdirSync(folder)) ?? []).map((name) => join(folder, name));

/** A link can lead to a device or a pipe, which has no size and whose reading never ends. */
function read(path: string): ProgramFile[] {
  const text = orUndefined(() => (statSync(path).size > 0 ? readFileSync(path, 'utf8') : ''));
  return text ? [{ path, text }] : [];
}
