// `npm start [-- [--opencode 2] ["prompt"]]`: real OpenCode with this plugin, on a config of its own.
import { spawnSync } from 'node:child_process';
import { mkdtempSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { homedir, tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import { parseArgs } from 'node:util';
import { copySample, createSim, demoScenario } from '@opencode-agy/agy-sim';
import { defaultConfig, Engine } from '@opencode-agy/engine';
import { configFolder, hostEnvironment, offlineConfig } from './hosts/environment.ts';
import { installHost } from './hosts/install.ts';

const { values, positionals } = parseArgs({ options: { opencode: { type: 'string' } }, allowPositionals: true });
const version = values.opencode?.startsWith('2') ? '2.2.5' : '1.19.5';
const isInteractive = positionals.length === 0 && process.stdin.isTTY && process.stdout.isTTY;
const prompt = positionals.join(' ');

const root = realpathSync(mkdtempSync(join(tmpdir(), 'agy-demo-')));
const home = join(root, 'home');
try {
  // A run that nobody asked anything of must not spend anybody's quota.
  const agy =
    isInteractive || prompt
      ? await new Engine(defaultConfig()).installation.binary().catch(() => undefined)
      : undefined;
  const setup = agy ? withAgy(agy.path) : withSimulator();
  console.error(`Starting OpenCode ${version}. The first time, it is downloaded.`);
  process.exitCode = openHost(await installHost(version), setup);
} finally {
  rmSync(root, { recursive: true, force: true, maxRetries: 5 });
}

interface Setup {
  project: string;
  env: NodeJS.ProcessEnv;
  options: object;
  config: object;
}

function withAgy(binary: string): Setup {
  const project = process.env.INIT_CWD ?? process.cwd();
  console.error(`Using your agy (${binary}) in ${project}. This OpenCode's chats are not kept.`);
  const { npm_config_offline: _, ...privateFolders } = hostEnvironment(home);
  // agy finds its sign-in through HOME, and OpenCode its config through the XDG variables.
  const env = { ...process.env, ...privateFolders, HOME: homedir(), USERPROFILE: homedir() };
  const config = { model: 'agy/default', permission: { edit: 'ask', bash: 'ask' } };
  return { project, env, options: { binary, stateDir: defaultConfig().stateDir }, config };
}

function withSimulator(): Setup {
  console.error(
    'This runs on the agy simulator, not on agy, in a throw-away sample project. Any message starts its task.',
  );
  const project = copySample(join(root, 'sample'));
  const env = hostEnvironment(home);
  spawnSync('git', ['init', '--quiet'], { cwd: project, env });
  // `opencode run` cannot show a prompt.
  const options = {
    binary: createSim(demoScenario, { dir: join(root, 'agy') }).binary,
    permissions: isInteractive ? 'opencode' : 'allow',
  };
  return { project, env, options, config: { model: 'agy/gemini-3.8-flash', permission: { edit: 'ask' } } };
}

function openHost(binary: string, { project, env, options, config }: Setup): number {
  const ours = [resolve(fileURLToPath(import.meta.url), '../..'), options];
  const offline = offlineConfig(version);
  const write = (name: string, content: object): void =>
    writeFileSync(join(configFolder(home), name), JSON.stringify(content));
  write('opencode.json', { ...offline, ...config, plugin: [...offline.plugin, ours] });
  if (version === '1.19.5') write('tui.json', { plugin: [ours] });
  const args = [...(isInteractive ? [] : ['run', '--thinking']), ...(version === '2.2.5' ? ['--standalone'] : [])];
  const { status } = spawnSync(binary, args, {
    cwd: project,
    env: { ...env, PWD: project },
    // Through stdin, because the hosts put quotes around an argument that holds a space.
    input: isInteractive ? undefined : prompt || 'The test fails. Please fix it.',
    stdio: [isInteractive ? 'inherit' : 'pipe', 'inherit', 'inherit'],
  });
  return status ?? 1;
}
