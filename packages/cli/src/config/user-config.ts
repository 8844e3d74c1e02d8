import { readOptions } from '@opencode-agy/chat';
import { type AgyError, accountNames, Engine, resolveAccount } from '@opencode-agy/engine';
import { type ConfigSource, merge, providerOptions, readConfigSources } from '@opencode-agy/opencode-adapter';
import { badInput } from '../errors.ts';
import { pluginEntries } from './plugin-entries.ts';

export interface UserConfig {
  /** OpenCode's config files for this directory, weakest first. */
  sources: ConfigSource[];
  options: ReturnType<typeof readOptions>['options'];
  problem?: AgyError;
}

/** The engine that the plugin would have in this directory. */
export function openEngine(): Engine {
  const { options, problem } = readUserConfig();
  if (problem) throw problem;
  return new Engine(options);
}

/** `extra` is merged over the config, to try a change before it is written. */
export function readUserConfig(extra: object = {}): UserConfig {
  const sources = readConfigSources(process.cwd());
  const ofPlugin = sources.flatMap((source) => pluginEntries(source)).at(-1)?.options;
  const ofProvider = sources.map(({ config }) => providerOptions(config)).reduce(merge, {});
  const { options, problem } = readOptions(merge({ ...ofPlugin, ...ofProvider }, extra));
  const broken = sources.find((source) => source.problem)?.problem;
  return { sources, options, problem: broken ? badInput(`${broken} Correct it, and run this again.`) : problem };
}

/** The one account that was asked for, or all. An unknown name is an error. */
export const selectAccounts = ({ config }: Engine, name: string | undefined): string[] =>
  name === undefined ? accountNames(config) : [resolveAccount(config, name).name];
