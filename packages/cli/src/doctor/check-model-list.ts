import { readFileSync, writeFileSync } from 'node:fs';
import { oneLine, orUndefined, plainText } from '@opencode-agy/engine';
import {
  type ConfigSource,
  inlineConfig,
  merge,
  type OpenCodeOutput,
  runOpenCode,
} from '@opencode-agy/opencode-adapter';
import { hiddenLists, isThisInstall, pluginEntries } from '../config/plugin-entries.ts';
import type { UserConfig } from '../config/user-config.ts';
import type { OpenCode } from '../opencode/find-opencode.ts';
import type { Finding } from '../terminal/findings.ts';
import { count, withTilde } from '../terminal/output.ts';

const name = 'Models';

/** OpenCode is the judge of whether the plugin works. Our own reading of `sources` only explains a failure. */
export async function checkModelList(
  openCode: OpenCode,
  config: UserConfig,
  sources: ConfigSource[],
): Promise<Finding> {
  const entries = sources.flatMap((source) => pluginEntries(source).map((entry) => ({ ...entry, source })));
  const loadable = entries.filter((entry) => entry.source.scope !== 'project' || isThisInstall(entry));
  if (entries.length > 0 && loadable.length === 0)
    return {
      name,
      status: 'skip',
      detail: "OpenCode was not asked, since it would run this project's own copy of the plugin",
    };

  const specs = loadable.filter(({ source }) => source.scope !== 'global').map(({ spec, folder }) => folder ?? spec);
  const env = {
    [inlineConfig]: projectStandIn(config, sources, specs),
    // OpenCode 1 runs npm before it loads plugins, which takes over a minute with no network. A folder needs none.
    ...(loadable.every(({ folder }) => folder) && { npm_config_offline: 'true' }),
  };
  // OpenCode 2 would otherwise ask its service, whose config may be stale, or leave one running.
  const args = config.version === 1 ? ['models'] : ['models', '--standalone'];
  return judge(await keepingFiles(config.sources, () => runOpenCode(openCode.path, args, env)), config, sources);
}

/** OpenCode runs outside the project. It is handed what decides about our models there, and nothing that runs. */
function projectStandIn({ given }: UserConfig, sources: ConfigSource[], plugin: string[]): string {
  const parts = sources.map(({ path, scope, config }): object => {
    if (path === inlineConfig) return config;
    if (scope === 'global') return {};
    const { enabled_providers, disabled_providers, policies } = config;
    const { whitelist, blacklist } = config.provider?.agy ?? {};
    // The copy through JSON drops the keys that are not set.
    return JSON.parse(
      JSON.stringify({ enabled_providers, disabled_providers, policies, provider: { agy: { whitelist, blacklist } } }),
    );
  });
  const hasProject = sources.some(({ scope }) => scope === 'project');
  const ours = { ...(plugin.length > 0 && { plugin }), ...(hasProject && { provider: { agy: { options: given } } }) };
  // Variables are filled in already, and a text that looks like one must stay text.
  return JSON.stringify([...parts, ours].reduce(merge, {})).replace(/\{(?=env:|file:)/g, '\\u007b');
}

/** OpenCode 1 adds `$schema` to each config that it reads without one, and drops the file's BOM. That is undone. */
async function keepingFiles<Result>(sources: ConfigSource[], work: () => Promise<Result>): Promise<Result> {
  const read = (path: string): string | undefined => orUndefined(() => readFileSync(path, 'utf8'));
  const before = sources.map(({ path }) => ({ path, text: read(path) }));
  try {
    return await work();
  } finally {
    for (const { path, text } of before) {
      const rewritten = text
        ?.replace(/^\uFEFF/, '')
        .replace(/^\s*\{/, '{\n  "$schema": "https://opencode.ai/config.json",');
      if (text && rewritten !== text && read(path) === rewritten) writeFileSync(path, text);
    }
  }
}

function judge({ ended, stdout, stderr }: OpenCodeOutput, config: UserConfig, sources: ConfigSource[]): Finding {
  const seeWhy = 'Run `opencode models` to see why.';
  if (ended === 'timed-out')
    return { name, status: 'warn', detail: 'OpenCode did not list its models in time', fix: seeWhy };
  if (ended === 'failed') {
    // Only the first line, because the rest can quote the config with its keys filled in.
    const reason = oneLine(plainText(stderr).trim().split('\n')[0] ?? '', 300);
    return { name, status: 'fail', detail: `OpenCode cannot list its models${reason && `: ${reason}`}`, fix: seeWhy };
  }
  const listed = stdout.match(/^agy\/\S/gm)?.length ?? 0;
  if (listed > 0) return { name, status: 'ok', detail: `OpenCode lists ${count(listed, 'agy model')}` };
  return { name, status: 'fail', detail: 'OpenCode lists no agy model', fix: explain(sources, config) };
}

function explain(sources: ConfigSource[], { version }: UserConfig): string {
  const last = (key: 'enabled_providers' | 'disabled_providers'): { file: string; hasAgy: boolean } | undefined => {
    const source = sources.findLast(({ config }) => Array.isArray(config[key]));
    return source && { file: withTilde(source.path), hasAgy: [source.config[key]].flat().includes('agy') };
  };
  const [enabled, disabled] = [last('enabled_providers'), last('disabled_providers')];
  if (enabled && !enabled.hasAgy) return `Add "agy" to "enabled_providers" in ${enabled.file}.`;
  if (disabled?.hasAgy) return `Take "agy" out of "disabled_providers" in ${disabled.file}.`;
  if (process.env.OPENCODE_PURE) return 'Unset OPENCODE_PURE, which turns every plugin off.';
  const hidden = hiddenLists(sources, version);
  if (!sources.some((source) => !hidden.includes(source) && pluginEntries(source).length > 0))
    return 'Run `opencode-agy setup`.';
  const filter = sources.findLast(({ config }) => config.provider?.agy?.whitelist ?? config.provider?.agy?.blacklist);
  if (filter) return `Check "whitelist" and "blacklist" under provider.agy in ${withTilde(filter.path)}.`;
  const policy = sources.findLast(({ config }) => config.policies);
  if (policy) return `Check "policies" in ${withTilde(policy.path)}.`;
  return 'The plugin did not load. Run `opencode models --print-logs` to see why.';
}
