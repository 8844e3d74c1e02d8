import { existsSync, readFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { dirname, join, resolve } from 'node:path';
import { type ParseError, parse, printParseErrorCode } from 'jsonc-parser';
import { providerId } from '../host.ts';

/** The parts of an OpenCode config that concern us, in the spellings of both hosts. */
export interface HostConfig {
  model?: unknown;
  small_model?: unknown;
  agent?: Record<string, { model?: unknown } | undefined>;
  agents?: HostConfig['agent'];
  provider?: Record<string, { npm?: unknown; options?: object; settings?: object; models?: object } | undefined>;
  providers?: HostConfig['provider'];
  plugin?: unknown;
  plugins?: unknown;
}

export interface ConfigSource {
  path: string;
  config: HostConfig;
  /** Why `config` may be incomplete. */
  problem?: string;
}

export const globalConfigFolder = (): string =>
  join(process.env.XDG_CONFIG_HOME || join(homedir(), '.config'), 'opencode');

/** The config files that apply in `directory`, weakest first. */
function configFiles(directory: string): string[] {
  const { OPENCODE_CONFIG, OPENCODE_CONFIG_DIR } = process.env;
  const upwards = [resolve(directory)];
  for (let folder = resolve(directory); !existsSync(join(folder, '.git')) && folder !== dirname(folder); ) {
    folder = dirname(folder);
    upwards.unshift(folder);
  }
  const inFolder = (folder?: string): string[] =>
    folder ? [join(folder, 'opencode.json'), join(folder, 'opencode.jsonc')] : [];
  const project = [...upwards, ...upwards.map((folder) => join(folder, '.opencode')), OPENCODE_CONFIG_DIR];
  return [...inFolder(globalConfigFolder()), OPENCODE_CONFIG ?? '', ...project.flatMap(inFolder)].filter((file) =>
    existsSync(file),
  );
}

/** For where the host does not hand us its config: OpenCode 2's start, and the command line. Weakest first. */
export const readHostConfigs = (directory: string): HostConfig[] =>
  readConfigSources(directory).map(({ config }) => config);

export function readConfigSources(directory: string): ConfigSource[] {
  const inline = process.env.OPENCODE_CONFIG_CONTENT;
  const files = configFiles(directory).map(readConfigSource);
  return inline ? [...files, parseConfig('OPENCODE_CONFIG_CONTENT', inline)] : files;
}

export function readConfigSource(path: string): ConfigSource {
  try {
    return parseConfig(path, new TextDecoder().decode(readFileSync(path)));
  } catch (error) {
    return { path, config: {}, problem: `${path} cannot be read: ${(error as Error).message}.` };
  }
}

function parseConfig(path: string, raw: string): ConfigSource {
  const text = raw.replace(/\{env:([^}]+)\}/g, (_, name: string) =>
    JSON.stringify(process.env[name] ?? '').slice(1, -1),
  );
  const errors: ParseError[] = [];
  const parsed: unknown = parse(text, errors, { allowTrailingComma: true, allowEmptyContent: true }) ?? {};
  const config = isObject(parsed) ? parsed : {};
  if (!errors[0]) return { path, config, problem: config === parsed ? undefined : `${path} must hold a JSON object.` };
  const line = text.slice(0, errors[0].offset).split('\n').length;
  const what = printParseErrorCode(errors[0].error).replace(/\B[A-Z]/g, ' $&');
  const cause = text.includes('\0') ? 'it is not saved as UTF-8' : `${what.toLowerCase()} on line ${line}`;
  return { path, config, problem: `${path} is not valid JSON: ${cause}.` };
}

export const isObject = (value: unknown): value is Record<string, unknown> =>
  typeof value === 'object' && value !== null && !Array.isArray(value);

export function providerOptions(config: HostConfig): object {
  const { options, settings } = { ...config.provider?.[providerId], ...config.providers?.[providerId] };
  return { ...options, ...settings };
}

/** The agy models that a config names. The hosts refuse an id that is not registered. */
export function namedModels(config: HostConfig): string[] {
  const agents = Object.values({ ...config.agent, ...config.agents });
  const chosen = [config.model, config.small_model, ...agents.map((agent) => agent?.model)];
  const declared = Object.keys({ ...config.provider?.[providerId]?.models, ...config.providers?.[providerId]?.models });
  return [...chosen.flatMap((model) => /^agy\/([^#]+)/.exec(String(model))?.[1] ?? []), ...declared];
}

/** As OpenCode merges its config files: objects at every depth, and the later value otherwise. */
export function merge(earlier: object, later: object): object {
  const merged = Object.entries(later).map(([key, value]) => {
    const old: unknown = Reflect.get(earlier, key);
    return [key, isObject(old) && isObject(value) ? merge(old, value) : value];
  });
  return { ...earlier, ...Object.fromEntries(merged) };
}
