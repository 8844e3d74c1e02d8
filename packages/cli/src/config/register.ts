import type { ConfigName, ConfigSource } from '@opencode-agy/opencode-adapter';
import { printStep, withTilde } from '../terminal/output.ts';
import { ConfigFile } from './config-file.ts';
import { providerPlace } from './option-places.ts';
import {
  bridgeName,
  hiddenLists,
  installFolder,
  isThisInstall,
  isTuiConfig,
  namesBridgePackage,
  type PluginEntry,
  pluginEntries,
} from './plugin-entries.ts';
import { isLegacy, mainSource, type SetupTarget, sourcesIn } from './setup-target.ts';
import { noteUndo, undo } from './undo.ts';

interface ConfigEdit {
  file: ConfigFile;
  change: 'add' | 'update' | 'remove';
}

/** Points the config at this install, in place of any other and of the bridge. */
export function register(target: SetupTarget, names: ConfigName[], stateDir: string): void {
  // All edits come before the first write, so that one bad file leaves every file untouched.
  for (const { file, change } of names.flatMap((name) => planEdits(target, name))) {
    const path = withTilde(file.path);
    const isChanged = file.save();
    if (change === 'add') noteUndo(stateDir, file);
    if (change !== 'remove')
      printStep('ok', `${isChanged ? 'Added the plugin to' : 'The plugin is already in'} ${path}`);
    else if (isChanged) printStep('ok', `Moved the plugin out of ${path}`);
  }
}

export function unregister(project: boolean, stateDir: string): void {
  // OpenCode 2's reading of a file comes last, because it leaves no key out.
  const found = ([1, 2] as const).flatMap((version) => sourcesIn({ version, project }, 'opencode'));
  const sources = [...new Map(found.map((source) => [source.path, source])).values()];
  const edits = [...sources, ...sourcesIn({ version: 1, project }, 'tui')]
    .filter((source) => source.problem || pluginEntries(source).length > 0)
    .map((source) => ({ source, file: withoutPlugin(source) }));
  for (const { source, file } of edits) {
    if (!undo(stateDir, file)) file.save();
    const kept = entryWithOptions(source) ? `. Its options are kept in ${providerPlace(source).path.join('.')}` : '';
    printStep('ok', `Removed the plugin from ${withTilde(file.path)}${kept}`);
  }
  if (edits.length === 0) printStep('skip', `The plugin is not in the ${project ? "project's" : 'global'} config.`);
}

function planEdits(target: SetupTarget, name: ConfigName): ConfigEdit[] {
  const sources = sourcesIn(target, name);
  const main = mainSource(target, name);
  const hidden = hiddenLists(sources, target.version);
  const [legacy] = hidden;
  // A list with only this plugin, which hides the user's own in config.json.
  if (legacy && isLegacy(legacy) && hidden.length === 1 && hasOnlyThisPlugin(main)) {
    const file = withoutPlugin(main);
    file.remove(['plugin']);
    return [
      { ...withPlugin(legacy), change: 'update' },
      { file, change: 'remove' },
    ];
  }
  const named = sources.filter((source) => !hidden.includes(source) && entriesToReplace(source).length > 0);
  const holders = named.length > 0 ? named : [main];
  const others = sources.filter(({ path }) => !holders.some((holder) => holder.path === path));
  const stale = others.filter(
    (source) => source.problem || pluginEntries(source).length > 0 || namesBridgePackage(source),
  );
  return [
    ...holders.map((source) => withPlugin(source, listKey(source, target))),
    ...stale.map((source): ConfigEdit => ({ file: withoutPlugin(source), change: 'remove' })),
  ];
}

const hasOnlyThisPlugin = (source: ConfigSource): boolean =>
  Array.isArray(source.config.plugin) && source.config.plugin.length === 1 && pluginEntries(source).length === 1;

/** OpenCode 2's own key, where a new `plugin` would hide the list in `config.json` from an OpenCode 1 beside it. */
function listKey({ config }: ConfigSource, { version, project }: SetupTarget): string {
  const wouldHide = (): boolean =>
    sourcesIn({ version: 1, project }, 'opencode').some((source) => isLegacy(source) && source.config.plugin);
  return config.plugins || (version === 2 && !config.plugin && wouldHide()) ? 'plugins' : 'plugin';
}

const entriesToReplace = (source: ConfigSource): PluginEntry[] => [
  ...pluginEntries(source),
  ...pluginEntries(source, bridgeName),
];

function withPlugin(source: ConfigSource, key = 'plugin'): ConfigEdit {
  const file = new ConfigFile(source);
  const [kept, ...surplus] = entriesToReplace(source);
  if (!kept) file.append([key], installFolder());
  else if (!isThisInstall(kept)) file.set(kept.at.spec, installFolder());
  if (kept && pluginEntries(source).length === 0) {
    // The bridge's name for `binary`.
    file.copy([...kept.at.options, 'bin'], [...kept.at.options, 'binary']);
    file.remove([...kept.at.options, 'bin'], kept.at.options.length);
  }
  removeEntries(file, source, surplus);
  return { file, change: kept || namesBridgePackage(source) ? 'update' : 'add' };
}

/** An entry's options move to the provider's, where they apply again as soon as the plugin is back. */
function withoutPlugin(source: ConfigSource): ConfigFile {
  const file = new ConfigFile(source);
  const entry = entryWithOptions(source);
  const { path, options } = providerPlace(source);
  if (entry && !file.textAt(path)) file.copy(entry.at.options, path);
  else if (entry)
    for (const key of Object.keys(entry.options))
      if (!(key in options)) file.copy([...entry.at.options, key], [...path, key]);
  removeEntries(file, source, pluginEntries(source));
  return file;
}

const entryWithOptions = (source: ConfigSource): PluginEntry | undefined =>
  isTuiConfig(source.path)
    ? undefined
    : pluginEntries(source).findLast(({ options }) => Object.keys(options).length > 0);

function removeEntries(file: ConfigFile, source: ConfigSource, entries: PluginEntry[]): void {
  // From the end, so that the indexes of the others hold.
  for (const { at } of entries.toSorted((a, b) => Number(b.at.entry[1]) - Number(a.at.entry[1]))) file.remove(at.entry);
  if (namesBridgePackage(source)) file.remove(['provider', 'agy', 'npm']);
}
