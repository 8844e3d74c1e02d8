import { appendFileSync, existsSync, mkdirSync, readFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { dirname, join, resolve } from 'node:path';
import { reloadScenario } from './control.ts';
import { parseFlags } from './flags.ts';

// Which flags exist depends on the scenario's version.
reloadScenario();

export const flags = parseFlags(process.argv.slice(2));

const usualDir = join(homedir(), '.gemini');
export const geminiDir = resolve(flags.get('gemini-dir') ?? flags.get('gemini_dir') ?? usualDir);
export const isPrivateDir = geminiDir !== usualDir;
export const dataDir = join(geminiDir, flags.get('app-data-dir') ?? 'antigravity-cli');

export interface Settings {
  agentMode?: string;
  modelProvider?: string;
  toolPermission?: string;
  permissions?: { allow?: string[]; ask?: string[]; deny?: string[] };
}

/** The saved settings under those of `--settings`, whose allow list replaces the saved one while saved denies stay. */
export function readSettings(): Settings {
  const file = join(dataDir, flags.get('cli_dir_name') ?? '', 'settings.json');
  const saved: Settings = existsSync(file) ? jsonOrFile(file) : {};
  const given: Settings = jsonOrFile(flags.get('settings') ?? '{}');
  const deny = [saved, given].flatMap((settings) => settings.permissions?.deny ?? []);
  return { ...saved, ...given, permissions: { ...saved.permissions, ...given.permissions, deny } };
}

/** The allow rules that hold on both protocols. */
export function readGrants(): string[] {
  const file = join(geminiDir, 'config', 'config.json');
  type Config = { userSettings?: { globalPermissionGrants?: { allow?: string[] } } };
  return (existsSync(file) && jsonOrFile<Config>(file).userSettings?.globalPermissionGrants?.allow) || [];
}

/** A session's folder, and those that were added to it. */
export function workspaceRoots(cwd: string, more: string[] = []): string[] {
  return [...new Set([cwd, ...flags.all('add-dir').map((folder) => resolve(folder)), ...more])];
}

export function jsonOrFile<T>(value: string): T {
  return JSON.parse(/^\s*[{[]/.test(value) ? value : readFileSync(value, 'utf8'));
}

/** Writes to agy's own log, where some causes appear and nowhere else. */
export function log(line: string): void {
  const usual = flags.subcommand === 'acp' ? join('log', `acp-${process.pid}.log`) : 'cli.log';
  const file = flags.get('log-file') ?? join(dataDir, usual);
  mkdirSync(dirname(file), { recursive: true });
  appendFileSync(file, `${new Date().toISOString()} ${line}\n`);
}
