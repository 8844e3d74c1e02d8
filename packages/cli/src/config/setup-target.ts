import { basename, dirname, join } from 'node:path';
import {
  type ConfigName,
  type ConfigSource,
  globalConfigFolder,
  type HostVersion,
  readConfigSources,
} from '@opencode-agy/opencode-adapter';

/** The config that `setup` edits: the global one, or the one in the current folder. */
export interface SetupTarget {
  version: HostVersion;
  project: boolean;
}

/** Weakest first. */
export function sourcesIn({ version, project }: SetupTarget, name: ConfigName): ConfigSource[] {
  const here = [process.cwd(), join(process.cwd(), '.opencode')];
  return readConfigSources(process.cwd(), version, name).filter(({ path, scope }) =>
    project ? scope !== 'fixed' && here.includes(dirname(path)) : scope === 'global',
  );
}

/** The file to add to: the one with the list of plugins, since a second list could hide that one. */
export function mainSource(target: SetupTarget, name: ConfigName): ConfigSource {
  const sources = sourcesIn(target, name);
  const [folder, scope] = target.project
    ? ([process.cwd(), 'project'] as const)
    : ([globalConfigFolder(target.version), 'global'] as const);
  return (
    sources.findLast(({ config }) => config.plugin ?? config.plugins) ??
    sources.findLast((source) => !isLegacy(source)) ?? { path: join(folder, `${name}.json`), scope, config: {} }
  );
}

/** OpenCode 2 no longer reads `config.json`. */
export const isLegacy = ({ path }: ConfigSource): boolean => basename(path) === 'config.json';
