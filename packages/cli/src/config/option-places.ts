import { type ConfigSource, isObject } from '@opencode-agy/opencode-adapter';
import { type JsonPath, pluginEntries } from './plugin-entries.ts';

/** An object in a config file that holds this plugin's options. */
export interface OptionPlace {
  source: ConfigSource;
  path: JsonPath;
  options: Record<string, unknown>;
}

export const pluginPlaces = (source: ConfigSource): OptionPlace[] =>
  pluginEntries(source).map(({ at, options }) => ({ source, path: at.options, options }));

export const providerPlaces = (source: ConfigSource): OptionPlace[] =>
  (['provider', 'providers'] as const).flatMap((key) =>
    (['options', 'settings'] as const).flatMap((field) => {
      const options = source.config[key]?.agy?.[field];
      return isObject(options) ? [{ source, path: [key, 'agy', field], options }] : [];
    }),
  );

/** Weakest first. */
export const optionPlaces = (sources: ConfigSource[]): OptionPlace[] => [
  ...sources.flatMap(pluginPlaces),
  ...sources.flatMap(providerPlaces),
];

/** The provider's options in a file, whether or not it has any yet. */
export function providerPlace(source: ConfigSource): OptionPlace {
  const path = source.config.providers ? ['providers', 'agy', 'settings'] : ['provider', 'agy', 'options'];
  return providerPlaces(source).at(-1) ?? { source, path, options: {} };
}

/** Where an option already is, since a second one could hide it. */
export const placeOf = (sources: ConfigSource[], option: string): OptionPlace | undefined =>
  optionPlaces(sources).findLast(({ source, options }) => source.scope !== 'fixed' && isObject(options[option]));
