import { mkdtempSync, realpathSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import { configFolder, hostEnvironment, offlineConfig } from '../../scripts/hosts/environment.ts';
import { installHost } from '../../scripts/hosts/install.ts';
import { removeFolder } from '../remove-folder.ts';
import { isolateService, killService } from './background-service.ts';
import type { Selection } from './driver.ts';
import type { Host } from './hosts.ts';
import { password } from './http.ts';
import type { OtherProvider } from './other-provider.ts';
import { type Run, start } from './run.ts';
import { createProject, type Files, writeFiles } from './sandbox-files.ts';
import { type Server, startServer } from './server.ts';
import { startTui, type Tui, type TuiOptions } from './tui.ts';

export interface SandboxOptions {
  /** The plugin's spec: this repository's `dist` by default, `false` for none. */
  plugin?: string | false;
  /** The plugin's options. */
  options?: object;
  /** More of `opencode.json`, in OpenCode 1's spelling, which both hosts read. */
  config?: { provider?: object; plugin?: unknown[]; [key: string]: unknown };
  /** Adds the model `other/model`. */
  other?: OtherProvider;
  /** The project's files, which are committed. */
  files?: Files;
  env?: Record<string, string>;
}

export interface PromptOptions extends Selection {
  files?: string[];
  /** More flags for `opencode run`, such as `--thinking`, `--auto` and `--continue`. */
  args?: string[];
}

export interface Sandbox {
  project: string;
  home: string;
  /** The host's environment, for running other programs in the sandbox. */
  env: Record<string, string>;
  /** Runs `opencode <args>`. On OpenCode 2, `run` and `models` get `--standalone`, unless `service` is set. */
  run(args: string[], options?: { service?: boolean; stdin?: string }): Run;
  prompt(text: string, options?: PromptOptions): Run;
  serve(): Promise<Server>;
  /** Rewrites the config, for the next start of the host. */
  configure(changes: Pick<SandboxOptions, 'plugin' | 'options' | 'config'>): void;
  /** Resolves when the prompt takes input. */
  tui(options?: TuiOptions & { service?: boolean }): Promise<Tui>;
  /** Ends all that the sandbox started, and deletes it. */
  close(): Promise<void>;
}

export const repository = resolve(fileURLToPath(import.meta.url), '../../..');
const built = join(repository, 'dist');

/** A private HOME and a git project for one real OpenCode. */
export async function createSandbox(host: Host, options: SandboxOptions = {}): Promise<Sandbox> {
  const binary = await installHost(host.version);
  const root = realpathSync(mkdtempSync(join(tmpdir(), 'agy-host-')));
  const home = join(root, 'home');
  const project = join(root, 'project');
  const env = { ...hostEnvironment(home), ...(host.major === 2 && { OPENCODE_PASSWORD: password }), ...options.env };
  createProject(project, options.files ?? {}, env);
  writeFiles(configFolder(home), configFiles(host, options));
  if (host.major === 2) await isolateService(home);

  const launch = { binary, cwd: project, env };
  const cleanUps: (() => Promise<void>)[] = [];
  const standalone = (service?: boolean) => (host.major === 2 && !service ? ['--standalone'] : []);

  const run: Sandbox['run'] = ([command = '', ...rest], { service, stdin } = {}) => {
    const flags = /^(run|models)$/.test(command) ? standalone(service) : [];
    const running = start(launch, [command, ...flags, ...rest], stdin);
    cleanUps.push(running.destroy);
    return running;
  };

  return {
    project,
    home,
    env,
    run,
    // Through stdin, because the hosts put quotes around an argument that holds a space.
    prompt: (text, prompt = {}) => run(['run', ...promptFlags(host, prompt)], { stdin: text }),
    serve: () => startServer(host, project, run),
    configure: (changes) => writeFiles(configFolder(home), configFiles(host, { ...options, ...changes })),
    async tui({ args = [], service, ...size } = {}) {
      const tui = await startTui(launch, { ...size, args: [...standalone(service), ...args] });
      cleanUps.push(tui.close);
      await tui.see('ctrl+p');
      return tui;
    },
    async close() {
      await Promise.all(cleanUps.splice(0).map((cleanUp) => cleanUp()));
      killService(home);
      await removeFolder(root);
    },
  };
}

function configFiles(host: Host, { plugin = built, options, config = {}, other }: SandboxOptions): Files {
  const ours = plugin ? [options ? [plugin, options] : plugin] : [];
  const offline = offlineConfig(host.version);
  const main = {
    $schema: 'https://opencode.ai/config.json',
    ...offline,
    ...config,
    plugin: [...offline.plugin, ...ours, ...(config.plugin ?? [])],
    provider: { ...other?.config.provider, ...config.provider },
  };
  return {
    'opencode.json': JSON.stringify(main, null, 2),
    ...(host.major === 1 && { 'tui.json': JSON.stringify({ plugin: ours }) }),
  };
}

function promptFlags(host: Host, { model, variant, agent, files = [], args = [] }: PromptOptions) {
  const flags =
    host.major === 1 ? { model, variant, agent } : { model: variant ? `${model}#${variant}` : model, agent };
  return [
    ...Object.entries(flags).flatMap(([name, value]) => (value ? [`--${name}`, value] : [])),
    ...files.flatMap((file) => ['--file', file]),
    ...args,
  ];
}
