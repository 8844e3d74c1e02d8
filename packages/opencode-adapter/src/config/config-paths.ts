// Where each OpenCode looks for its config, as the sources of 1.19.5 and 2.2.5 have it.
import { existsSync } from 'node:fs';
import { homedir } from 'node:os';
import { dirname, join, resolve } from 'node:path';

export type HostVersion = 1 | 2;

/** `tui.json` is OpenCode 1's alone. */
export type ConfigName = 'opencode' | 'tui';

export interface ConfigPath {
  path: string;
  /** `custom` is named by a variable or lies in the home folder. `fixed` is not ours to edit. */
  scope: 'global' | 'custom' | 'project' | 'fixed';
}

/** The config files that apply in `directory`, weakest first. */
export function configPaths(directory: string, version: HostVersion, name: ConfigName): ConfigPath[] {
  const { OPENCODE_CONFIG, OPENCODE_TUI_CONFIG, OPENCODE_CONFIG_DIR } = process.env;
  const home = homedir();
  const global = globalConfigFolder(version);
  const inFolder = (folder: string): string[] => [join(folder, `${name}.json`), join(folder, `${name}.jsonc`)];
  const named = name === 'tui' ? OPENCODE_TUI_CONFIG : OPENCODE_CONFIG;
  const globalFiles = [
    ...(version === 1 && name === 'opencode' ? [join(global, 'config.json')] : []),
    ...inFolder(global),
  ];
  const namedFiles = named ? [resolve(named)] : [];
  const extraFiles = version === 1 && OPENCODE_CONFIG_DIR ? inFolder(resolve(OPENCODE_CONFIG_DIR)) : [];
  const homeFiles = inFolder(join(home, '.opencode'));
  const systemFiles = name === 'opencode' ? inFolder(systemFolder()) : [];

  const stop = version === 1 && name === 'opencode' ? projectRoot(directory) : undefined;
  const nearestFirst = readsProjects(version) ? foldersUp(directory, stop) : [];
  const nearestLast = nearestFirst.toReversed();
  const hidden = (version === 1 ? nearestFirst : nearestLast).map((folder) => join(folder, '.opencode'));
  const projectFiles = [...nearestLast, ...hidden].flatMap(inFolder);
  const lateFiles = version === 1 ? [...homeFiles, ...extraFiles] : [];

  const scopeOf = (path: string): ConfigPath['scope'] => {
    if (globalFiles.includes(path)) return 'global';
    if (systemFiles.includes(path)) return 'fixed';
    return [...namedFiles, ...extraFiles, ...homeFiles, ...inFolder(home)].includes(path) ? 'custom' : 'project';
  };
  return [...new Set([...globalFiles, ...namedFiles, ...projectFiles, ...lateFiles, ...systemFiles])]
    .filter((path) => existsSync(path))
    .map((path) => ({ path, scope: scopeOf(path) }));
}

/** `OPENCODE_CONFIG_DIR` takes this folder's place in OpenCode 2, and is one more folder in OpenCode 1. */
export function globalConfigFolder(version: HostVersion): string {
  const { OPENCODE_CONFIG_DIR, XDG_CONFIG_HOME } = process.env;
  if (version === 2 && OPENCODE_CONFIG_DIR) return resolve(OPENCODE_CONFIG_DIR);
  return resolve(XDG_CONFIG_HOME || join(homedir(), '.config'), 'opencode');
}

/** The top of the git checkout that `directory` is in. */
export const projectRoot = (directory: string): string | undefined =>
  foldersUp(directory).find((folder) => existsSync(join(folder, '.git')));

function foldersUp(directory: string, stop?: string): string[] {
  const folder = resolve(directory);
  return folder === stop || folder === dirname(folder) ? [folder] : [folder, ...foldersUp(dirname(folder), stop)];
}

export function readsProjects(version: HostVersion): boolean {
  const { OPENCODE_CONFIG_PROJECT_DISABLE, OPENCODE_DISABLE_PROJECT_CONFIG } = process.env;
  const flag = (version === 2 ? OPENCODE_CONFIG_PROJECT_DISABLE : undefined) ?? OPENCODE_DISABLE_PROJECT_CONFIG;
  return !/^(1|true)$/i.test(flag ?? '');
}

function systemFolder(): string {
  if (process.platform === 'win32') return join(process.env.ProgramData || 'C:\\ProgramData', 'opencode');
  return process.platform === 'darwin' ? '/Library/Application Support/opencode' : '/etc/opencode';
}
