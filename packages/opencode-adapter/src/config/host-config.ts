import { readFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { providerId } from '../host.ts';
import { type ConfigName, type ConfigPath, configPaths, type HostVersion } from './config-paths.ts';
import { isObject, parseConfig } from './parse-config.ts';

/** The parts of an OpenCode config that concern us, in the spellings of both hosts. */
export interface HostConfig {
  model?: unknown;
  small_model?: unknown;
  agent?: Record<string, { model?: unknown } | undefined>;
  agents?: HostConfig['agent'];
  provider?: Record<string, ProviderConfig | undefined>;
  providers?: HostConfig['provider'];
  plugin?: unknown;
  plugins?: unknown;
  enabled_providers?: unknown;
  disabled_providers?: unknown;
  policies?: unknown;
  mcp?: unknown;
  skills?: unknown;
  permission?: unknown;
  permissions?: unknown;
}

interface ProviderConfig {
  npm?: unknown;
  options?: object;
  settings?: object;
  models?: object;
  whitelist?: unknown;
  blacklist?: unknown;
}

export interface ConfigSource extends ConfigPath {
  /** Only what this version of the host reads. */
  config: HostConfig;
  /** Why `config` is empty. */
  problem?: string;
}

/** The `path` of the config that this variable holds. */
export const inlineConfig = 'OPENCODE_CONFIG_CONTENT';

/** For OpenCode 2's start, where the host does not hand us its config. Weakest first. */
export const readHostConfigs = (directory: string): HostConfig[] =>
  readConfigSources(directory, 2).map(({ config }) => config);

/** Weakest first. */
export function readConfigSources(
  directory: string,
  version: HostVersion,
  name: ConfigName = 'opencode',
): ConfigSource[] {
  const read = (place: ConfigPath, getText: () => string, folder: string): ConfigSource => {
    try {
      const { config, problem } = parseConfig(getText(), folder);
      const { plugins: _plugins, providers: _providers, ...ofVersion1 } = config;
      return { ...place, config: version === 1 ? ofVersion1 : config, problem: problem && `${place.path} ${problem}.` };
    } catch (error) {
      return { ...place, config: {}, problem: `${place.path} cannot be read: ${(error as Error).message}.` };
    }
  };
  const sources = configPaths(directory, version, name).map((place) =>
    read(place, () => new TextDecoder().decode(readFileSync(place.path)), dirname(place.path)),
  );
  const text = name === 'opencode' && process.env[inlineConfig];
  if (!text) return sources;
  const inline = read({ path: inlineConfig, scope: 'fixed' }, () => text, directory);
  // Only an administrator's files are stronger.
  return sources.toSpliced(sources.findLastIndex(({ scope }) => scope !== 'fixed') + 1, 0, inline);
}

export function providerOptions(config: HostConfig): object {
  const { options, settings } = { ...config.provider?.[providerId], ...config.providers?.[providerId] };
  return { ...options, ...settings };
}

/** The agy models that a config names. The hosts refuse an id that is not registered. */
export function namedModels(config: HostConfig): string[] {
  const agents = Object.values({ ...config.agent, ...config.agents });
  const chosen = [config.model, config.small_model, ...agents.map((agent) => agent?.model)];
  const declared = Object.keys(declaredModels(config));
  return [...chosen.flatMap((model) => /^agy\/([^#]+)/.exec(String(model))?.[1] ?? []), ...declared];
}

/** Whether it gives the host a price for an agy model. */
export const hasOwnCost = (config: HostConfig): boolean =>
  Object.values(declaredModels(config)).some((model) => isObject(model) && 'cost' in model);

const declaredModels = ({ provider, providers }: HostConfig): object => ({
  ...provider?.[providerId]?.models,
  ...providers?.[providerId]?.models,
});

/** As OpenCode merges its config files: objects at every depth, and the later value otherwise. */
export function merge(earlier: object, later: object): object {
  const merged = Object.entries(later).map(([key, value]) => {
    const old: unknown = Reflect.get(earlier, key);
    return [key, isObject(old) && isObject(value) ? merge(old, value) : value];
  });
  return { ...earlier, ...Object.fromEntries(merged) };
}
