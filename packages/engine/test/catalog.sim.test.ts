import { mkdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { createSim, type Scenario } from '@opencode-agy/agy-sim';
import { afterEach, expect, test, vi } from 'vitest';
import { day, defaultConfig, Engine, resolveAccount } from '../src/index.ts';
import { findBinary } from '../src/process/binary.ts';

afterEach(() => {
  vi.useRealTimers();
  vi.unstubAllEnvs();
});

function catalogOn(scenario: Scenario) {
  const sim = createSim({ models: ['a-1-low', 'b-2'], ...scenario });
  const { catalog, config } = new Engine({ ...defaultConfig(), binary: sim.binary, stateDir: join(sim.dir, 'state') });
  const account = resolveAccount(config, 'default');
  return { sim, catalog, account, ids: async () => (await catalog.models(account)).map(({ id }) => id) };
}

test.each(['tsv', 'status-line', 'bare', 'columns'] as const)(
  'reads the %s shape, whatever the exit code',
  async (modelsFormat) => {
    expect(await catalogOn({ modelsFormat, modelsExitCode: 1 }).ids()).toEqual(['a-1-low', 'b-2']);
  },
);

test('serves the cache for a day, then at once while it refreshes, and keeps the last good list', async () => {
  const { sim, catalog, account, ids } = catalogOn({});
  await ids();
  sim.script({ models: ['c-3'] });
  expect([await ids(), sim.starts().length]).toEqual([['a-1-low', 'b-2'], 1]);

  vi.useFakeTimers({ toFake: ['Date'], now: Date.now() + day + 1000 });

  expect(await ids()).toEqual(['a-1-low', 'b-2']);
  await vi.waitFor(() => expect(catalog.cached('default')?.stale).toBe(false), 20_000);
  sim.script({ modelsFormat: 'signed-out' });
  await expect(catalog.refresh(account)).rejects.toMatchObject({ kind: 'signed-out' });
  expect(await ids()).toEqual(['c-3']);
});

test("a model's context limit is the size that agy last reported", async () => {
  const sim = createSim({ contextSize: 200_000 });
  const config = { ...defaultConfig(), binary: sim.binary, stateDir: join(sim.dir, 'state') };
  const engine = new Engine(config);
  const route = { account: 'default', model: 'claude-opus-5-5-low', reason: '' };
  const plan = () => ({ compose: () => [{ type: 'text', text: 'hi' } as const] });
  await engine.start({ route, lane: 'interactive', mode: 'default', directory: homedir(), plan }).ended;
  await engine.close();
  expect(['claude-opus-5-5', 'gemini-4-neon'].map((model) => new Engine(config).catalog.contextSize(model))).toEqual([
    200_000, 1_048_576,
  ]);
});

test('looks for agy in the variables, on PATH, in ~/.local/bin and last through the login shell', async () => {
  const [shellFound, onPath, named] = [createSim(), createSim(), createSim()];
  const found = async () => (await findBinary(undefined)).path;
  const shell = join(homedir(), 'shell');
  writeFileSync(shell, `#!/bin/sh\necho Welcome; echo ${shellFound.binary}\n`, { mode: 0o755 });
  vi.stubEnv('PATH', '');
  vi.stubEnv('SHELL', shell);
  expect(await found()).toBe(shellFound.binary);
  mkdirSync(join(homedir(), '.local', 'bin'), { recursive: true });
  symlinkSync(named.binary, join(homedir(), '.local', 'bin', 'agy'));
  expect(await found()).toBe(join(homedir(), '.local', 'bin', 'agy'));
  vi.stubEnv('PATH', onPath.dir);
  expect(await found()).toBe(onPath.binary);
  vi.stubEnv('AGY_BIN', named.binary);
  expect(await found()).toBe(named.binary);
});
