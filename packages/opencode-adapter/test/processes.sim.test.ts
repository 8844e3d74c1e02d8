import { spawn } from 'node:child_process';
import { once as event } from 'node:events';
import { existsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterEach, expect, test, vi } from 'vitest';
import { always, isAlive, once, rig } from './rig.ts';

afterEach(() => void vi.unstubAllEnvs());
type Rig = ReturnType<typeof rig>;
const gone = (...pids: number[]) => vi.waitFor(() => expect(pids.filter(isAlive)).toEqual([]), 20_000);

async function commandPid({ sim }: Rig, command: string) {
  const record = await sim.until((record) => record.type === 'spawn' && record.command.includes(command));
  return record.type === 'spawn' ? record.commandPid : 0;
}

/** Runs one turn in a script of its own, on the built package. */
function script({ options }: Rig, afterwards = '') {
  const source = `
    const { createAgyProvider } = await import(${JSON.stringify(new URL('../../../dist/index.js', import.meta.url))});
    const model = createAgyProvider(${JSON.stringify(options)})('default');
    const { content } = await model.doGenerate({ prompt: [{ role: 'user', content: [{ type: 'text', text: 'go' }] }] });
    console.log(content.at(-1).text); ${afterwards}`;
  return spawn(process.execPath, ['--input-type=module', '-e', source], { stdio: ['ignore', 'pipe', 'inherit'] });
}

test("an agy that ignores Stop loses that chat's build, and never another chat's", async () => {
  const rules = [
    { when: 'stuck', steps: [{ run: 'sleep 301' }] },
    { when: 'healthy', steps: [{ run: 'until [ -e done ]; do sleep 0.05; done' }, { say: 'built' }] },
  ];
  const made = rig(
    { ignoreCancel: true, ignoreSigterm: true, rules },
    { permissions: 'allow', terminationGraceMs: 200 },
  );
  const stop = new AbortController();
  const say = made.chat('stuck');
  const [stuck, healthy] = [say('stuck', { abortSignal: stop.signal }), made.send('healthy')];
  const [stuckBuild, healthyBuild] = [await commandPid(made, 'sleep 301'), await commandPid(made, 'until')];
  stop.abort();
  await stuck;
  await gone(stuckBuild);
  expect((await say('next')).text).toBe('echo: next');
  expect(isAlive(healthyBuild)).toBe(true);

  writeFileSync(join(made.directory, 'done'), '');
  expect((await healthy).text).toBe('built');
  await gone(made.sim.starts('acp')[0]?.pid ?? 0);
});

test('the commands of an agy that is killed are ended', async () => {
  const made = rig(once({ run: 'sleep 302' }), { permissions: 'allow' });
  const reply = made.send('go');
  const command = await commandPid(made, 'sleep');
  process.kill(made.sim.starts('acp')[0]?.pid ?? Number.NaN, 'SIGKILL');
  expect((await reply).error).toBeUndefined();
  await gone(command);
});

test('a warm process lets a script exit, and does not outlive it', async () => {
  const made = rig(
    { neverExits: true, ignoreSigterm: true, ...always({ run: 'sleep 303', daemon: true }, { say: 'ok' }) },
    { permissions: 'allow' },
  );
  const child = script(made);
  const [[said], [code]] = await Promise.all([event(child.stdout, 'data'), event(child, 'exit')]);
  expect([String(said), code]).toEqual(['ok\n', 0]);
  await gone(made.sim.starts('acp')[0]?.pid ?? 0, await commandPid(made, 'sleep'));
});

test.each(['SIGINT', 'SIGTERM', 'SIGKILL'] as const)('nothing is left after %s', async (signal) => {
  const stubborn = signal !== 'SIGKILL';
  const made = rig(
    { neverExits: stubborn, ignoreSigterm: stubborn, ...always({ run: 'sleep 304' }) },
    { permissions: 'allow' },
  );
  const child = script(made);
  const command = await commandPid(made, 'sleep');
  child.kill(signal);
  expect((await event(child, 'exit'))[1]).toBe(signal);
  await gone(made.sim.starts('acp')[0]?.pid ?? 0, command);
});

test('an idle process ends, but not while it runs a server for the user', async () => {
  const server = { run: 'until [ -e stop ]; do sleep 0.05; done', daemon: true };
  const made = rig(
    { rules: [{ when: 'serve', steps: [server, { say: 'up' }] }] },
    { permissions: 'allow', keepWarmMs: 100 },
  );
  const say = made.chat();
  await say('serve');
  await made.send('other chat');
  await made.sim.until((record) => record.type === 'request' && record.method === 'session/close');
  const [agy = 0, command] = [made.sim.starts('acp')[0]?.pid, await commandPid(made, 'until')];
  expect([agy, command].map(isAlive)).toEqual([true, true]);

  writeFileSync(join(made.directory, 'stop'), '');
  await gone(agy);
  await say('back');
  expect(made.sim.prompts().at(-1)).toMatchObject({ text: 'back', remembered: 1 });
});

test('a new agy binary replaces the idle process, and refreshes the models', async () => {
  const { chat, sim, stateDir } = rig();
  const say = chat();
  await say('one');
  sim.upgrade({ version: '1.5.19' });
  await say('two');
  const [before, after] = sim.prompts();
  expect(after).toMatchObject({ text: 'two', conversationId: before?.conversationId });
  await gone(before?.pid ?? 0);
  await vi.waitFor(() => expect(existsSync(join(stateDir, 'models', 'default.json'))).toBe(true), 20_000);
});

test("agy's self-update is off, and it gets none of OpenCode's secrets", async () => {
  vi.stubEnv('OPENCODE_SERVER_PASSWORD', 'hunter2');
  vi.stubEnv('HTTPS_PROXY', 'http://proxy.invalid');
  const { send, sim } = rig();
  await send('go');
  for (const { env } of sim.starts()) {
    expect(env).toMatchObject({ AGY_CLI_DISABLE_AUTO_UPDATE: 'true', HTTPS_PROXY: 'http://proxy.invalid' });
    expect(Object.values(env)).not.toContain('hunter2');
  }
  expect(sim.starts()).toHaveLength(2);
});
