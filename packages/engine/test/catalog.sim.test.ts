import { mkdirSync, mkdtempSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { delimiter, join } from 'node:path';
import { createSim, type Scenario } from '@opencode-agy/agy-sim';
import { afterEach, expect, test, vi } from 'vitest';
import { day, defaultConfig, Engine, resolveAccount } from '../src/index.ts';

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
  expect(await ids()).toEqual(['a-1-low', 'b-2']);
  expect(sim.starts().filter(({ argv }) => argv.includes('models'))).toHaveLength(1);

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

/** The simulator needs Node, whose own folder may hold a real agy. */
function setPath(...folders: string[]) {
  const onlyNode = mkdtempSync(join(homedir(), 'node-'));
  symlinkSync(process.execPath, join(onlyNode, 'node'));
  vi.stubEnv('PATH', [...folders, onlyNode].join(delimiter));
}

const found = async () => (await new Engine(defaultConfig()).installation.binary()).path;

test('looks for agy in the variables, on PATH, in ~/.local/bin and last through the login shell', async () => {
  const [shellFound, onPath, named] = [createSim(), createSim(), createSim()];
  const shell = join(homedir(), 'shell');
  writeFileSync(shell, `#!/bin/sh\necho Welcome; echo ${shellFound.binary}\n`, { mode: 0o755 });
  setPath();
  vi.stubEnv('SHELL', shell);
  expect(await found()).toBe(shellFound.binary);
  mkdirSync(join(homedir(), '.local', 'bin'), { recursive: true });
  symlinkSync(named.binary, join(homedir(), '.local', 'bin', 'agy'));
  expect(await found()).toBe(join(homedir(), '.local', 'bin', 'agy'));
  setPath(onPath.dir);
  expect(await found()).toBe(onPath.binary);
  vi.stubEnv('AGY_BIN', named.binary);
  expect(await found()).toBe(named.binary);
});

function ideLauncher() {
  const folder = mkdtempSync(join(homedir(), 'ide-'));
  const [binary, log] = [join(folder, 'agy'), join(folder, 'log')];
  writeFileSync(binary, `#!/bin/sh\necho "$@" >> ${log}; printf '1.107.0\\n15487b30\\nx64\\n'\n`, { mode: 0o755 });
  return { folder, binary, calls: () => readFileSync(log, 'utf8') };
}

test("passes over the IDE's launcher, and asks it for nothing but its version, once", async () => {
  const [ide, sim] = [ideLauncher(), createSim()];
  setPath(ide.folder, sim.dir);
  expect(await found()).toBe(sim.binary);
  expect(await found()).toBe(sim.binary);
  expect(ide.calls()).toBe('--version\n');
});

test("says so when the agy that is named is the IDE's launcher", async () => {
  vi.stubEnv('AGY_PATH', ideLauncher().binary);
  await expect(found()).rejects.toThrow(/AGY_PATH names .*, which is the Antigravity IDE's launcher/);
});
