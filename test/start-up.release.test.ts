import { execFile } from 'node:child_process';
import { cpSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { createSim } from '@opencode-agy/agy-sim';
import { describe, expect, onTestFinished, test } from 'vitest';
import { hasTmux, hosts, isAlive, repository, startOtherProvider, until, v1 } from './harness/index.ts';
import { writeFiles } from './harness/sandbox-files.ts';
import { removeFolder } from './remove-folder.ts';
import { flash, rigFor } from './rig.ts';

const dist = join(repository, 'dist');

describe.each(hosts)('in $name', (host) => {
  test("a config that names a clone's root, as version 0.1.0 wrote it, still works", async () => {
    const { box } = await rigFor(host, { plugin: repository });
    const { stdout, stderr } = await box.prompt('hello', { model: flash });
    expect(stdout, stderr).toContain('echo: hello');
  });

  test('with a stored list, a chat with another provider needs neither agy nor the engine', async () => {
    const other = await startOtherProvider();
    onTestFinished(other.close);
    const { box, sim } = await rigFor(host, { other });
    await box.run(['models']);
    const plugin = join(box.home, 'plugin');
    for (const file of readdirSync(dist).filter((name) => /^(server|package\.json)/.test(name)))
      cpSync(join(dist, file), join(plugin, file));
    box.configure({ plugin });
    const starts = sim.starts().length;
    const server = await box.serve();
    expect((await server.models()).map(({ id }) => id)).toContain(flash);
    expect((await (await server.newChat({ model: 'other/model' })).send('hello')).text).toBe('other: hello');
    expect(sim.starts()).toHaveLength(starts);
  });

  test.runIf(hasTmux)('the TUI starts before agy has listed its models, and shows them when they come', async () => {
    const { box, sim } = await rigFor(host, {
      scenario: { timing: { models: 10_000 } },
      config: { model: flash },
    });
    const tui = await box.tui();
    await tui.see('gemini-3.8-flash');
    expect(sim.starts('models').map(({ pid }) => isAlive(pid))).toEqual([true]);
    await tui.see('Gemini 3.8 Flash');
    await tui.type('hello');
    await tui.keys('Enter');
    await tui.see('echo: hello');
  });

  const signal = host.major === 1 ? 'SIGINT' : 'SIGTERM';

  test(`a stubborn agy and its command do not outlive ${signal}`, async () => {
    const scenario = {
      neverExits: true,
      ignoreSigterm: true,
      ignoreCancel: true,
      rules: [{ when: '', steps: [{ run: 'sleep 305' }] }],
    };
    const { box, sim } = await rigFor(host, { scenario, options: { terminationGraceMs: 300 } });
    const run = box.prompt('build', { model: flash });
    await sim.until((record) => record.type === 'spawn');
    const pids = sim.received('spawn').flatMap(({ pid, commandPid }) => [pid, commandPid]);
    run.kill(signal);
    await until('agy and its command to end', () => !pids.some(isAlive), 20_000);
    await run;
  });
});

test.runIf(hasTmux)("OpenCode 1's TUI takes the model on its command line before agy has listed any", async () => {
  const { box } = await rigFor(v1, { scenario: { startFaults: [{ fault: 'hang', on: 'models' }] } });
  const tui = await box.tui({ args: ['-m', flash] });
  expect(await tui.see('gemini-3.8-flash Antigravity')).not.toContain('not valid');
});

test("under OpenCode 1's `run`, agy is ready before the host has taken the message", async () => {
  const { box, sim } = await rigFor(v1);
  const plugin = join(box.home, 'held');
  const hook = "{ 'chat.message': () => new Promise(() => {}) }";
  writeFiles(plugin, { 'index.js': `export default { id: 'held', server: async () => (${hook}) };` });
  box.configure({ config: { plugin: [join(plugin, 'index.js')] } });
  const run = box.prompt('hello', { model: flash });
  await Promise.race([sim.until((record) => record.type === 'request' && record.method === 'session/new'), run]);
  expect(sim.starts('acp')).toHaveLength(1);
});

test('without the plugin, OpenCode 1 still chats, and every request is denied', async () => {
  const sim = createSim({ rules: [{ when: 'go', steps: [{ run: 'touch ran' }] }] });
  const npm = new URL('../dist/index.js', import.meta.url).href;
  const agy = { npm, options: { binary: sim.binary }, models: { 'gemini-3.8-flash-low': {} } };
  const { box } = await rigFor(v1, { plugin: false, config: { provider: { agy } } });
  onTestFinished(() => removeFolder(sim.dir));
  const { stdout } = await box.prompt('go', { model: `${flash}-low`, args: ['--thinking'] });
  expect(stdout).toMatch(/Denied run_command.*Add this package to "plugin"/);
  expect(sim.prompts()[0]?.text).toEqual('go');
  expect(sim.prompts()[0]?.cwd).toEqual(box.project);
  expect(sim.received('tool')).toEqual([]);
});

test('`npm start` with no terminal runs the demo, and its task gets done', async () => {
  const cwd = repository;
  const { stdout, stderr } = await promisify(execFile)(process.execPath, ['--import', 'tsx', 'scripts/demo.ts'], {
    cwd,
  });
  expect(stderr).toContain('simulator');
  expect(stderr).toMatch(/Edit cart\.js.*node --test.*fail 0/s);
  expect(stdout).toContain('I fixed it');
});
