import { dirname } from 'node:path';
import { fileURLToPath } from 'node:url';
import { realPath } from '@opencode-agy/engine';
import type { ConfigSource } from '@opencode-agy/opencode-adapter';
import { ConfigFile, existingConfigs, mainConfig } from '../config/config-file.ts';
import { bridgeName, type PluginEntry, packageIn, packageName, pluginEntries } from '../config/plugin-entries.ts';
import { report, shortPath } from '../terminal/output.ts';

interface Scope {
  project?: boolean;
  withTui: boolean;
}

export const hasBridge = (source: ConfigSource): boolean =>
  pluginEntries(source, bridgeName).length > 0 || namesBridgePackage(source);

/** Points the config at this install, in place of any other and of the bridge. */
export function register({ project, withTui }: Scope): void {
  const kinds = withTui ? (['opencode', 'tui'] as const) : (['opencode'] as const);
  // All edits come before the first write, so that one bad file leaves every file untouched.
  const files = kinds.flatMap((kind) => {
    const existing = existingConfigs(kind, project);
    const broken = existing.filter((source) => source.problem);
    const taken = existing.filter((source) => pluginEntries(source).length > 0 || hasBridge(source));
    const sources = [...broken, ...taken];
    return (sources.length > 0 ? sources : [mainConfig(kind, project)]).map(withPlugin);
  });
  for (const file of files)
    report('ok', `${file.save() ? 'Added the plugin to' : 'The plugin is already in'} ${shortPath(file.path)}`);
}

export function unregister(project: boolean | undefined): void {
  const sources = [...existingConfigs('opencode', project), ...existingConfigs('tui', project)];
  const files = sources
    .filter((source) => source.problem || pluginEntries(source).length > 0)
    .map((source) => {
      const file = new ConfigFile(source);
      for (const { at } of pluginEntries(source).reverse()) file.remove(at.entry);
      return file;
    });
  for (const file of files) if (file.save()) report('ok', `Removed the plugin from ${shortPath(file.path)}`);
  if (files.length === 0) report('skip', `The plugin is not in the ${project ? "project's" : 'global'} config.`);
}

function withPlugin(source: ConfigSource): ConfigFile {
  const file = new ConfigFile(source);
  const folder = installFolder();
  const bridges = pluginEntries(source, bridgeName);
  const [kept, ...surplus] = [...pluginEntries(source), ...bridges];
  if (!kept) file.append([source.config.plugins ? 'plugins' : 'plugin'], folder);
  else if (!kept.folder || realPath(kept.folder) !== folder) file.set(kept.at.spec, folder);
  if (kept && kept === bridges[0]) renameBinOption(file, kept);
  // From the end, so that the indexes of the others hold.
  surplus.sort((a, b) => Number(b.at.entry[1]) - Number(a.at.entry[1]));
  for (const { at } of surplus) file.remove(at.entry);
  if (namesBridgePackage(source)) file.remove(['provider', 'agy', 'npm']);
  return file;
}

function renameBinOption(file: ConfigFile, { options, at }: PluginEntry): void {
  if (typeof options.bin !== 'string') return;
  file.set([...at.options, 'binary'], options.bin);
  file.remove([...at.options, 'bin']);
}

const namesBridgePackage = ({ config }: ConfigSource): boolean =>
  String(config.provider?.agy?.npm).includes(bridgeName);

/** The package is not on npm, so OpenCode is given the folder that this code runs from. */
function installFolder(): string {
  let folder = fileURLToPath(import.meta.url);
  while (packageIn(folder) !== packageName && folder !== dirname(folder)) folder = dirname(folder);
  return folder;
}
