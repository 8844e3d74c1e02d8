import { type ConfigSource, isObject } from '@opencode-agy/opencode-adapter';
import { mainConfig } from './config-file.ts';
import { type JsonPath, pluginEntries } from './plugin-entries.ts';

interface OptionPlace {
  source: ConfigSource;
  /** Of the option itself. */
  path: JsonPath;
  value?: Record<string, unknown>;
}

/** Where the config gives an option that is an object, weakest first. */
export function placesOf(sources: ConfigSource[], option: string): OptionPlace[] {
  const ofPlugin = sources.flatMap((source) => pluginEntries(source).map(({ at }) => ({ source, path: at.options })));
  const ofProvider = sources.flatMap((source) =>
    ['provider', 'providers'].flatMap((key) =>
      ['options', 'settings'].map((field) => ({ source, path: [key, 'agy', field] })),
    ),
  );
  return [...ofPlugin, ...ofProvider].flatMap(({ source, path: parent }) => {
    const path = [...parent, option];
    const value = path.reduce<unknown>(
      (node, key) => (node as Record<string, unknown> | undefined)?.[key],
      source.config,
    );
    return isObject(value) && source.path !== 'OPENCODE_CONFIG_CONTENT' ? [{ source, path, value }] : [];
  });
}

/** Where the option already is, since a second one would hide it. Else the provider's options in the main config. */
export function placeFor(sources: ConfigSource[], option: string, project?: boolean): OptionPlace {
  const source = mainConfig('opencode', project);
  const parent = source.config.providers ? ['providers', 'agy', 'settings'] : ['provider', 'agy', 'options'];
  return placesOf(sources, option).at(-1) ?? { source, path: [...parent, option] };
}
