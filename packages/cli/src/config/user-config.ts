import { isDeepStrictEqual } from 'node:util';
import { type Options, readOptions } from '@opencode-agy/chat';
import { type AgyError, accountNames, agentProject, Engine, resolveAccount } from '@opencode-agy/engine';
import {
  type ConfigSource,
  cachedPrices,
  type HostVersion,
  merge,
  readConfigSources,
} from '@opencode-agy/opencode-adapter';
import { badInput } from '../errors/errors.ts';
import { findOpenCode, versionOf } from '../opencode/find-opencode.ts';
import { pluginPlaces, providerPlaces } from './option-places.ts';
import { hiddenLists } from './plugin-entries.ts';
import { riskyOptions, Trust } from './trust.ts';

/** OpenCode's config for the current folder, as one version of OpenCode reads it. */
export class UserConfig {
  /** Weakest first. */
  readonly sources: ConfigSource[];
  /** Those whose options count. */
  readonly used: ConfigSource[];
  /** The options as they are written, merged. */
  readonly given: object;
  readonly options: Options;
  readonly problem?: AgyError;

  /** For a command that starts agy or writes state. A project's options count if they are harmless or trusted. */
  static async trusted(version: HostVersion): Promise<UserConfig> {
    const own = UserConfig.withoutProject(version);
    return new UserConfig(version, await new Trust(own.options.stateDir).allows(riskyOptions(own.sources)));
  }

  static withoutProject(version: HostVersion): UserConfig {
    return new UserConfig(version, false);
  }

  /** Only for showing and editing the config. */
  static unchecked(version: HostVersion): UserConfig {
    return new UserConfig(version, true);
  }

  private constructor(
    readonly version: HostVersion,
    readonly usesProject: boolean,
    change: object = {},
  ) {
    this.sources = readConfigSources(process.cwd(), version);
    this.used = this.sources.filter(({ scope }) => usesProject || scope !== 'project');
    const hidden = hiddenLists(this.used, version);
    const ofPlugin = this.used.filter((source) => !hidden.includes(source)).flatMap(pluginPlaces);
    const ofProvider = this.used.flatMap(providerPlaces).map(({ options }): object => options);
    this.given = merge({ ...ofPlugin.at(-1)?.options, ...ofProvider.reduce(merge, {}) }, change);
    const { options, problem } = readOptions(this.given);
    const broken = this.used.find((source) => source.problem)?.problem;
    // The command runs agy in folders of its own, where an agent of this project's cannot be loaded.
    this.options = agentProject(options.agent, process.cwd()) ? { ...options, agent: undefined } : options;
    this.problem = broken ? badInput(`${broken} Correct it, and run this again.`) : problem;
  }

  /** After an edit. `change` is merged over the options, to try it before it is written. */
  reread(change?: object): UserConfig {
    return new UserConfig(this.version, this.usesProject, change);
  }

  /** Throws if the config is bad. */
  validOptions(): Options {
    if (this.problem) throw this.problem;
    return this.options;
  }
}

/** The engine that the plugin would have in this folder. */
export const openEngine = async (): Promise<Engine> => withPrices(new Engine(await openOptions()));

export const openOptions = async (): Promise<Options> =>
  (await UserConfig.trusted(await versionToRead())).validOptions();

/** OpenCode 2 keeps its catalogue in a database. Then the engine has only what the plugin last gave it. */
export function withPrices(engine: Engine): Engine {
  engine.prices.useList(async () => (await cachedPrices()) ?? {});
  return engine;
}

/** Starting OpenCode takes a second, so it is asked for its version only if that changes the options. */
export async function versionToRead(): Promise<HostVersion> {
  const [first, second] = [UserConfig.unchecked(1), UserConfig.unchecked(2)];
  const isSame = isDeepStrictEqual([first.sources, first.given], [second.sources, second.given]);
  return isSame ? 1 : versionOf(await findOpenCode());
}

/** The one account that was asked for, or all. An unknown name is an error. */
export const selectAccounts = ({ config }: Engine, name: string | undefined): string[] =>
  name === undefined ? accountNames(config) : [resolveAccount(config, name).name];
