import { execFile } from 'node:child_process';
import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { createSim } from '@opencode-agy/agy-sim';
import { describe, expect, onTestFinished, test } from 'vitest';
import { hosts, isAlive, until, v1 } from './harness/index.ts';
import { flash, openRig, readable } from './rig.ts';

async function rigFor(...args: Parameters<typeof openRig>) {
  const rig = await openRig(...args);
  onTestFinished(rig.close);
  return rig;
}

describe.each(hosts)('in $name', (host) => {
  test('each kind of bad input gives one message, with the cause and the next step', async () => {
    const files = { 'typo/opencode.json': JSON.stringify({ provider: { agy: { options: { toolcards: 'all' } } } }) };
    const config = { model: flash, small_model: 'agy/gemini-9' };
    const { box, sim } = await rigFor(host, { scenario: { signedOut: true }, files, config });
    const server = await box.serve();
    const failureOf = async (chatOptions: Parameters<typeof server.newChat>[0]) => {
      const chat = await server.newChat({ model: flash, ...chatOptions });
      const { error } = await chat.send('hello');
      expect(await chat.messages()).toHaveLength(2);
      return readable(error);
    };
    expect(await failureOf({ directory: join(box.project, 'typo') })).toMatch(
      /"toolcards" is not an option\. Did you mean "toolCards"\?/,
    );
    expect(await failureOf({})).toMatch(/not signed in.*Run `agy`/);
    sim.script({ signedOut: false });
    expect(await failureOf({ model: 'agy/gemini-9' })).toMatch(/no model "gemini-9".*Pick one of: .*gemini-3\.8-flash/);
    sim.upgrade({ version: '1.4.10' });
    expect(await failureOf({})).toMatch(/1\.4\.10 is too old.*agy update/);
    rmSync(sim.binary);
    expect(await failureOf({})).toMatch(/agy was not found.*Correct it/);
    expect(sim.prompts()).toEqual([]);
  });

  test('`opencode run` exits non-zero on a failure, which is sent once', async () => {
    const rules = [
      { when: '', steps: [{ fail: 'RESOURCE_EXHAUSTED (code 429): Resource has been exhausted (e.g. check quota).' }] },
    ];
    const { box, sim } = await rigFor(host, { scenario: { plan: 'personal', rules } });
    const { exitCode, stdout, stderr } = await box.prompt('hello', { model: flash });
    expect([exitCode, sim.prompts().length]).toEqual([1, 1]);
    expect(readable(stdout + stderr)).toContain('Google is throttling this account');
    if (host.major === 1) expect(stderr).toContain('personal plan (Google AI Pro)');
    await until('agy to end', () => !sim.starts('acp').some(({ pid }) => isAlive(pid)));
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

test('without the plugin, OpenCode 1 still chats, and every request is denied', async () => {
  const sim = createSim({ rules: [{ when: 'go', steps: [{ run: 'touch ran' }] }] });
  const npm = new URL('../dist/index.js', import.meta.url).href;
  const agy = { npm, options: { binary: sim.binary }, models: { 'gemini-3.8-flash-low': {} } };
  const { box } = await rigFor(v1, { plugin: false, config: { provider: { agy } } });
  onTestFinished(() => rmSync(sim.dir, { recursive: true }));
  const { stdout } = await box.prompt('go', { model: `${flash}-low`, args: ['--thinking'] });
  expect(stdout).toMatch(/Denied run_command.*Add this package to "plugin"/);
  expect([sim.prompts()[0]?.text, sim.prompts()[0]?.cwd, sim.received('tool')]).toEqual(['go', box.project, []]);
});

test('`npm start` with no terminal runs the demo, and its task gets done', async () => {
  const cwd = fileURLToPath(new URL('..', import.meta.url));
  const { stdout, stderr } = await promisify(execFile)(process.execPath, ['--import', 'tsx', 'scripts/demo.ts'], {
    cwd,
  });
  expect(stderr).toContain('simulator');
  expect(stderr).toMatch(/Edit cart\.js.*node --test.*fail 0/s);
  expect(stdout).toContain('I fixed it');
});
