import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';

const inherited = ['PATH', 'PATHEXT', 'SystemRoot', 'ComSpec', 'COLORTERM'];

/**
 * Prepares `home` and returns the whole environment for an OpenCode of either generation that stays inside it and
 * needs no network. Set `PWD` as well when spawning: both hosts prefer it to the real working directory.
 */
export function hostEnvironment(home: string): Record<string, string> {
  const temporary = join(home, 'tmp');
  mkdirSync(temporary, { recursive: true });
  skipPluginSdkInstall(configFolder(home));
  return {
    ...Object.fromEntries(inherited.flatMap((name) => (process.env[name] ? [[name, process.env[name]]] : []))),
    TERM: process.env.TERM ?? 'xterm-256color',
    LANG: 'C.UTF-8',
    HOME: home,
    USERPROFILE: home,
    TMPDIR: temporary,
    XDG_CONFIG_HOME: join(home, '.config'),
    XDG_DATA_HOME: join(home, '.local', 'share'),
    XDG_STATE_HOME: join(home, '.local', 'state'),
    XDG_CACHE_HOME: join(home, '.cache'),
    OPENCODE_DISABLE_AUTOUPDATE: '1',
    OPENCODE_DISABLE_FREE_MODELS: '1',
    OPENCODE_DISABLE_LSP_DOWNLOAD: '1',
    OPENCODE_DISABLE_MODELS_FETCH: '1',
    npm_config_offline: 'true',
  };
}

/** The start of an `opencode.json` that offers no models but the configured ones. Append to its `plugin`. */
export function offlineConfig(version: string): { disabled_providers: string[]; plugin: string[] } {
  // OpenCode 2 looks for these model servers on their usual local ports.
  const discoverers = version.startsWith('1.') ? [] : ['lmstudio', 'ollama', 'vllm'];
  return { disabled_providers: ['opencode'], plugin: discoverers.map((name) => `-opencode.provider.${name}`) };
}

/** Where `opencode.json` and `tui.json` go. */
export function configFolder(home: string): string {
  return join(home, '.config', 'opencode');
}

/** Before it loads a plugin, OpenCode 1 runs npm in its config folder, unless the lockfile there names its SDK. */
function skipPluginSdkInstall(folder: string): void {
  mkdirSync(join(folder, 'node_modules'), { recursive: true });
  const lock = { packages: { '': { dependencies: { '@opencode-ai/plugin': '*' } } } };
  writeFileSync(join(folder, 'package-lock.json'), JSON.stringify(lock));
}
