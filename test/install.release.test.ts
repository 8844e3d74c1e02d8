import { execFile } from 'node:child_process';
import {
  cpSync,
  existsSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  realpathSync,
  rmSync,
  writeFileSync,
} from 'node:fs';
import { tmpdir } from 'node:os';
import { delimiter, dirname, join, resolve } from 'node:path';
import { fileURLToPath, pathToFileURL } from 'node:url';
import { promisify } from 'node:util';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { createSim } from '../packages/agy-sim/src/index.ts';
import { configFolder } from '../scripts/hosts/environment.ts';
import { installHost } from '../scripts/hosts/install.ts';
import { createSandbox, type Host, hosts, type SandboxOptions, v1, v2 } from './harness/index.ts';
import { writeFiles } from './harness/sandbox-files.ts';
import { removeFolder } from './remove-folder.ts';

const repository = resolve(fileURLToPath(import.meta.url), '../..');
const root = realpathSync(mkdtempSync(join(tmpdir(), 'agy-install-')));
const source = join(root, 'source');
const gitUrl = `git+${pathToFileURL(source)}`;
const model = 'agy/gemini-3.8-flash';

const run = async (cwd: string, command: string, args: string[], env?: NodeJS.ProcessEnv) =>
  (await promisify(execFile)(command, args, { cwd, env })).stdout;
const npm = (cwd: string, ...args: string[]) =>
  run(cwd, 'npm', [...args, '--prefer-offline', '--no-audit', '--no-fund']);

let installs: Record<'tarball' | 'git' | 'global', Promise<string>>;

beforeAll(async () => {
  await commitWorkingTree();
  // npm's preparation of a git dependency is the slowest by far, so the others are tested while it runs.
  const global = installGlobally();
  const tarball = global.then(async () => installLocally('tarball', await pack()));
  installs = { global, tarball, git: installLocally('git', gitUrl) };
  for (const install of Object.values(installs)) install.catch(() => {});
});

afterAll(async () => {
  await Promise.allSettled(Object.values(installs ?? {}));
  return removeFolder(root);
});

describe.each(hosts)('$name', (host) => {
  test('answers after a global git install and setup on a clean home', async () => {
    const { sim, sandbox } = await open(host, { plugin: false });
    const folder = configFolder(sandbox.home);
    const offline = readJson(join(folder, 'opencode.json'));
    for (const file of ['opencode.json', 'tui.json']) rmSync(join(folder, file), { force: true });

    const PATH = [dirname(await installHost(host.version)), sandbox.env.PATH].join(delimiter);
    const env = { ...sandbox.env, PATH };
    const command = join(await installs.global, 'bin', 'opencode-agy');
    expect(await run(sandbox.project, command, ['setup'], env)).toContain(`Found OpenCode ${host.version}`);
    expect(await run(sandbox.project, command, ['doctor'], env)).toContain('Found no problems');

    // What keeps the host off the network goes back in.
    const { plugin } = readJson(join(folder, 'opencode.json'));
    expect(plugin).toEqual([join(root, 'global/lib/node_modules/opencode-agy-provider')]);
    writeFileSync(
      join(folder, 'opencode.json'),
      JSON.stringify({ ...offline, plugin: [...offline.plugin, ...plugin] }),
    );
    expect((await sandbox.prompt('hello', { model })).stdout).toContain('echo: hello');
    expect(sim.prompts()).toHaveLength(1);
  });

  test('gives the key from /connect to the account that `accounts add` made, and lists its models', async () => {
    const prefix = await installs.global;
    const { sim, sandbox } = await open(host, { plugin: join(prefix, 'lib/node_modules/opencode-agy-provider') });
    const add = ['accounts', 'add', 'key', '--auth', 'api-key'];
    await run(sandbox.project, join(prefix, 'bin', 'opencode-agy'), add, sandbox.env);
    const server = await sandbox.serve();
    const key = 'planted-by-connect';
    if (host.major === 1) await server.request('PUT', '/auth/agy', { type: 'api', key });
    else {
      await server.models();
      await server.request('POST', `/api/integration/agy/connect/key?location[directory]=${sandbox.project}`, { key });
    }

    const chat = await server.newChat({ model: 'agy/key/default' });
    expect(await chat.send('hello')).toMatchObject({ text: 'echo: hello' });
    expect(sim.prompts()).toMatchObject([{ auth: 'api-key' }]);
    const holders = sim.starts().filter(({ env }) => JSON.stringify(env).includes(key));
    expect(new Set(holders.map(({ argv }) => argv.join().includes('accounts/key/')))).toEqual(new Set([true]));

    await expect
      .poll(() => existsSync(join(sandbox.env.XDG_STATE_HOME ?? '', 'opencode-agy/models/key.json')), {
        timeout: 30_000,
      })
      .toBe(true);
    if (host.major === 1) await server.restart();
    await expect
      .poll(async () => (await server.models()).map(({ id }) => id), { timeout: 30_000 })
      .toContain('agy/key/gemini-3.1-pro');
  });
});

// The TUI's tests load a tarball in both hosts, and the tests above a git install.
test.each([
  ['tarball', v1],
  ['git', v2],
] as const)('installed from %s, it answers a prompt', async (route, host) => {
  const plugin = await installs[route];
  expect(readdirSync(plugin)).not.toContain('packages');
  const { sandbox } = await open(host, { plugin });
  expect((await sandbox.prompt('hello', { model })).stdout).toContain('echo: hello');
});

async function open(host: Host, options: SandboxOptions) {
  const sim = createSim({}, { dir: mkdtempSync(join(root, 'sim-')) });
  const sandbox = await createSandbox(host, { ...options, env: { AGY_PATH: sim.binary } });
  onTestFinished(sandbox.close);
  return { sim, sandbox };
}

/** A git install sees only committed files, and packing rebuilds dist/, which other tests use. So both get a copy. */
async function commitWorkingTree(): Promise<void> {
  const listed = await run(repository, 'git', ['ls-files', '-z', '--cached', '--others', '--exclude-standard']);
  const files = listed.split('\0').filter((file) => file && existsSync(join(repository, file)));
  for (const file of files) cpSync(join(repository, file), join(source, file));
  const identity = ['-c', 'user.name=Test', '-c', 'user.email=test@example.invalid', '-c', 'commit.gpgSign=false'];
  for (const args of [['init'], ['add', '.'], ['commit', '-m', 'Copy']])
    await run(source, 'git', [...identity, ...args]);
}

async function pack(): Promise<string> {
  const output = await npm(source, 'pack', '--pack-destination', root);
  return join(root, output.trim().split('\n').at(-1) ?? '');
}

async function installLocally(name: string, spec: string): Promise<string> {
  const folder = join(root, name);
  writeFiles(folder, { 'package.json': '{}' });
  await npm(folder, 'install', spec);
  return join(folder, 'node_modules', 'opencode-agy-provider');
}

async function installGlobally(): Promise<string> {
  const prefix = join(root, 'global');
  await npm(root, 'install', '--global', '--install-links', '--prefix', prefix, gitUrl);
  return prefix;
}

const readJson = (path: string) => JSON.parse(readFileSync(path, 'utf8'));
