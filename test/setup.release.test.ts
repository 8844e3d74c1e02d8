import { execFile } from 'node:child_process';
import { existsSync, readFileSync, rmSync } from 'node:fs';
import { delimiter, dirname, join } from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import { createSim } from '../packages/agy-sim/src/index.ts';
import { cli } from '../packages/cli/test/user.ts';
import { configFolder, offlineConfig } from '../scripts/hosts/environment.ts';
import { installHost } from '../scripts/hosts/install.ts';
import { createSandbox, type Host, hosts, type SandboxOptions, v1, v2 } from './harness/index.ts';
import { writeFiles } from './harness/sandbox-files.ts';

/** A plugin for both hosts, which leaves the file `ran` in the home folder as it loads. */
const markingPlugin = `import { writeFileSync } from 'node:fs';
writeFileSync(process.env.HOME + '/ran', '');
export default { id: 'mark', setup() {}, server: async () => ({}) };`;

async function open(host: Host, options: SandboxOptions = {}) {
  const sandbox = await createSandbox(host, { ...options, env: { AGY_PATH: createSim().binary, ...options.env } });
  onTestFinished(sandbox.close);
  const env = { ...sandbox.env, PATH: [dirname(await installHost(host.version)), sandbox.env.PATH].join(delimiter) };
  const run = (...args: string[]) =>
    new Promise<string>((done) => {
      execFile(process.execPath, [cli, ...args], { cwd: sandbox.project, env }, (_, out, error) => done(out + error));
    });
  return { sandbox, run, folder: configFolder(sandbox.home), hasRun: () => existsSync(join(sandbox.home, 'ran')) };
}

describe.each(hosts)('$name', (host) => {
  test('lists the models after setup, and --remove gives back the bytes of a config from Windows', async () => {
    const { run, folder } = await open(host, { plugin: false });
    const { plugin, disabled_providers } = offlineConfig(host.version);
    const lines = [
      `  "plugin": ${JSON.stringify(plugin)}, // mine\n`,
      `  "disabled_providers": ${JSON.stringify(disabled_providers)}\r\n`,
    ];
    const before = `\uFEFF{\r\n${lines.join('')}}`;
    writeFiles(folder, { 'opencode.json': before });
    expect(await run('setup')).toMatch(/OpenCode lists \d+ agy models/);
    await run('setup', '--remove');
    expect(readFileSync(join(folder, 'opencode.json'), 'utf8')).toBe(before);
  });

  test("doctor finds a project's enabled_providers, and runs none of that project's code", async () => {
    const config = {
      enabled_providers: ['other'],
      plugin: ['./mark'],
      provider: { agy: { options: { binary: './agy.js' } } },
    };
    const files = {
      'opencode.json': JSON.stringify(config),
      'mark/package.json': '{ "type": "module", "main": "server.js" }',
      'mark/server.js': markingPlugin,
      '.opencode/plugin/mark.js': markingPlugin,
    };
    const { run, hasRun } = await open(host, { files });
    expect(await run('doctor')).toMatch(/lists no agy model\s+Add "agy" to "enabled_providers" in .*project/);
    expect(hasRun()).toBe(false);
  });

  test('lists the models after setup --project', async () => {
    const { run, sandbox } = await open(host, { plugin: false });
    expect(await run('setup', '--project')).toMatch(/OpenCode lists \d+ agy models/);
    expect((await sandbox.run(['models'])).stdout).toContain('agy/default');
  });
});

test('OpenCode 1 still loads the plugins in config.json after setup', async () => {
  const { run, folder, hasRun } = await open(v1, { plugin: false });
  rmSync(join(folder, 'opencode.json'));
  const config = { ...offlineConfig(v1.version), plugin: ['./mark.js'] };
  writeFiles(folder, { 'config.json': JSON.stringify(config), 'mark.js': markingPlugin });
  expect(await run('setup')).toMatch(/OpenCode lists \d+ agy models/);
  expect(hasRun()).toBe(true);
});

test.each([
  ['fills in {file:…}', {}, true],
  ['is left out under OPENCODE_DISABLE_PROJECT_CONFIG', { OPENCODE_DISABLE_PROJECT_CONFIG: '1' }, false],
])("in OpenCode 2, the plugin's reading of a project's config %s", async (_, env, isListed) => {
  const options = { models: { '{file:name.txt}': {} } };
  const files = { 'opencode.json': JSON.stringify({ provider: { agy: { options } } }), 'name.txt': 'from-file\n' };
  const { sandbox } = await open(v2, { files, env });
  const { stdout } = await sandbox.run(['models']);
  expect(stdout).toContain('agy/default');
  expect(stdout.includes('agy/from-file')).toBe(isListed);
});
