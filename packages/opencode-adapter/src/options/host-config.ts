import { existsSync, readFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { dirname, join, resolve } from 'node:path';
import { attempt } from '@opencode-agy/engine';
import { parse } from 'jsonc-parser';
import { providerId } from '../hosts/host.ts';

/** The parts of an OpenCode config that concern us, in the spellings of both hosts. */
export interface HostConfig {
  model?: unknown;
  small_model?: unknown;
  agent?: Record<string, { model?: unknown } | undefined>;
  agents?: HostConfig['agent'];
  provider?: Record<string, { options?: object; settings?: object; models?: object } | undefined>;
  providers?: HostConfig['provider'];
  plugin?: unknown;
  plugins?: unknown;
}

export const globalConfigFolder = (): string =>
  join(process.env.XDG_CONFIG_HOME || join(homedir(), '.config'), 'opencode');

/** The config files that apply in `directory`, weakest first. */
export function configFiles(directory: string): string[] {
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
export function readHostConfigs(directory: string): HostConfig[] {
  const texts = configFiles(directory).map((file) => attempt(() => new TextDecoder().decode(readFileSync(file))));
  return [...texts, process.env.OPENCODE_CONFIG_CONTENT].map((text = '') => {
    const filled = text.replace(/\{env:([^}]+)\}/g, (_, name: string) =>
      JSON.stringify(process.env[name] ?? '').slice(1, -1),
    );
    return parse(filled, [], { allowTrailingComma: true }) ?? {};
  });
}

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
