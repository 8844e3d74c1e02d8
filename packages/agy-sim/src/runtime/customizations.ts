import { existsSync, readdirSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { geminiDir } from './launch.ts';

const FOLDER_NAMES = ['.agents', '.agent', '_agents', '_agent'];

/** Every file of this name that agy reads for a session: the user's, the repository's and their plugins'. */
export function customizationFiles(name: string, cwd: string): string[] {
  const roots = [...new Set([cwd, gitRoot(cwd) ?? cwd])];
  return [join(geminiDir, 'config'), ...roots.flatMap((root) => FOLDER_NAMES.map((folder) => join(root, folder)))]
    .filter(existsSync)
    .flatMap((folder) => [folder, ...pluginsOf(folder)])
    .map((folder) => join(folder, name))
    .filter(existsSync);
}

function pluginsOf(folder: string): string[] {
  const plugins = join(folder, 'plugins');
  return existsSync(plugins) ? readdirSync(plugins).map((name) => join(plugins, name)) : [];
}

function gitRoot(folder: string): string | undefined {
  if (existsSync(join(folder, '.git'))) return folder;
  return dirname(folder) === folder ? undefined : gitRoot(dirname(folder));
}
