import { readFileSync } from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import { orUndefined, realPath } from '@opencode-agy/engine';
import { type ConfigSource, type HostVersion, isObject } from '@opencode-agy/opencode-adapter';

const packageName = 'opencode-agy-provider';
export const bridgeName = 'agy-bridge-opencode';

/** The keys that lead to a value in a config. */
export type JsonPath = (string | number)[];

export interface PluginEntry {
  spec: string;
  /** Where the spec leads, if it is a path. */
  folder?: string;
  options: Record<string, unknown>;
  at: { entry: JsonPath; spec: JsonPath; options: JsonPath };
}

/** A package's entries in a config, in every form: `spec`, `[spec, options]` and `{ package, options }`. */
export function pluginEntries({ path, config }: ConfigSource, name = packageName): PluginEntry[] {
  const entries = (['plugin', 'plugins'] as const).flatMap((key) => {
    const list = config[key];
    return Array.isArray(list) ? list.map((item, index) => readEntry(item, [key, index], path)) : [];
  });
  // A registry name, a git URL or a tarball has the name in it. A checkout may be in a folder of any name.
  const named = new RegExp(`(^|[/\\\\:])${name}($|[@/\\\\#.]|-\\d)`);
  return entries.filter(({ spec, folder }) => {
    const found = folder && packageIn(folder);
    return found ? found === name : named.test(spec);
  });
}

export const packageIn = (folder: string): string | undefined =>
  orUndefined(() => JSON.parse(readFileSync(join(folder, 'package.json'), 'utf8')).name);

/** The package is not on npm, so OpenCode is given the folder that this code runs from. In a clone that is `dist`. */
export function installFolder(): string {
  let folder = fileURLToPath(import.meta.url);
  while (packageIn(folder) !== packageName && folder !== dirname(folder)) folder = dirname(folder);
  return folder;
}

export const isThisInstall = ({ folder }: PluginEntry): boolean =>
  folder !== undefined &&
  [folder, join(folder, 'dist')].some((path) => orUndefined(() => realPath(path)) === installFolder());

export const namesBridgePackage = ({ config }: ConfigSource): boolean =>
  String(config.provider?.agy?.npm).includes(bridgeName);

export const hasBridge = (source: ConfigSource): boolean =>
  pluginEntries(source, bridgeName).length > 0 || namesBridgePackage(source);

/** OpenCode 1 joins the lists of plugins of all its configs, except that among the global files the last list wins. */
export function hiddenLists(sources: ConfigSource[], version: HostVersion): ConfigSource[] {
  const lists = sources.filter(({ path, scope, config }) => scope === 'global' && config.plugin && !isTuiConfig(path));
  return version === 1 ? lists.slice(0, -1) : [];
}

export const isTuiConfig = (path: string): boolean => basename(path).startsWith('tui.');

function readEntry(item: unknown, entry: JsonPath, file: string): PluginEntry {
  const [specKey, optionsKey] = Array.isArray(item) ? [0, 1] : ['package', 'options'];
  const fields: Record<string, unknown> = Object(item);
  const spec = String(typeof item === 'string' ? item : fields[specKey]);
  return {
    spec,
    folder: folderOf(spec, file),
    options: isObject(fields[optionsKey]) ? fields[optionsKey] : {},
    at: { entry, spec: typeof item === 'string' ? entry : [...entry, specKey], options: [...entry, optionsKey] },
  };
}

function folderOf(spec: string, file: string): string | undefined {
  if (spec.startsWith('file://')) return orUndefined(() => fileURLToPath(spec));
  return /^([./\\]|[a-z]:[/\\])/i.test(spec) ? resolve(dirname(file), spec) : undefined;
}
