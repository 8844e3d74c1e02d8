import { spawn, spawnSync } from 'node:child_process';
import { once as event } from 'node:events';
import { existsSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { afterEach, expect, onTestFinished, test, vi } from 'vitest';
import { hostEnvironment } from '../../../scripts/hosts/environment.ts';
import { installHost } from '../../../scripts/hosts/install.ts';
import { v2 } from '../../../test/harness/hosts.ts';
import { always, isAlive, once, rig } from './rig.ts';

afterEach(() => void vi.unstubAllEnvs());
type Rig = ReturnType<typeof rig>;
const gone = (...pids: number[]) => vi.waitFor(() => expect(pids.filter(isAlive)).toEqual([]), 20_000);

async function commandPid({ sim }: Rig, command: string) {
  const record = await sim.until((record) => record.type === 'spawn' && record.command.includes(command));
  return record.type === 'spawn' ? record.commandPid : 0;
}

/** Runs one turn in a script of its own, on the built package. */
function script({ options }: Rig, afterwards = '', bun?: string) {
  const source = `
    const { createAgyProvider } = await import(${JSON.stringify(new URL('../../../dist/index.js', import.meta.url))});
    const agy = createAgyProvider(${JSON.stringify(options)});
    const { content } = await agy('default').doGenerate({ prompt: [{ role: 'user', content: [{ type: 'text', text: 'go' }] }] });
    console.log(content.findLast(({ type }) => type === 'text').text); ${afterwards}`;
  const [program, ...args] = bun ? [bun, '-e', source] : [process.execPath, '--input-type=module', '-e', source];
  const env = bun ? { ...hostEnvironment(homedir()), BUN_BE_BUN: '1' } : process.env;
  return spawn(program, args, { env, stdio: ['ignore', 'pipe', 'inherit'] });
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

test.each(['Node', "OpenCode's Bun"])(
  'a warm process lets a script on %s exit, and does not outlive it',
  async (on) => {
    const made = rig(
      { neverExits: true, ignoreSigterm: true, ...always({ run: 'sleep 303', daemon: true }, { say: 'ok' }) },
      { permissions: 'allow' },
    );
    const child = script(made, '', on === 'Node' ? undefined : await installHost(v2.version));
    const [said, [code]] = await Promise.all([text(child.stdout), event(child, 'exit')]);
    expect(said).toBe('ok\n');
    expect(code).toBe(0);
    await gone(made.sim.starts('acp')[0]?.pid ?? 0, await commandPid(made, 'sleep'));
  },
);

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

test('close() returns to a script even when agy has to be killed', async () => {
  const made = rig({ neverExits: true, ignoreSigterm: true }, { terminationGraceMs: 50 });
  expect(await text(script(made, "await agy.close(); console.log('closed')").stdout)).toBe('echo: go\nclosed\n');
});

test('close() ends a server that has sent all its output to a file', async () => {
  const server = { run: 'exec >log 2>&1; touch up; exec sleep 305', daemon: true };
  const made = rig(once(server, { say: 'ok' }), { permissions: 'allow' });
  await made.send('go');
  await vi.waitFor(() => expect(readdirSync(made.directory)).toContain('up'), 20_000);
  await made.provider.close();
  await gone(await commandPid(made, 'sleep'));
});

test.each<[string, (made: Rig) => Promise<unknown>]>([
  ['the script exits', (made) => event(script(made), 'exit')],
  ['the provider is closed', (made) => made.send('go').then(() => made.provider.close())],
  [
    'agy is killed',
    (made) => made.send('go').then(() => process.kill(made.sim.starts('acp')[0]?.pid ?? Number.NaN, 'SIGKILL')),
  ],
])('the daemons that a command has started survive when %s', async (_, run) => {
  const daemons = [
    // The window runs a job that outlives its shell, as the user might start one there.
    `tmux -f /dev/null -S socket new -d '(sleep 306 | cat & echo $! > job); exec sleep 306'`,
    "tmux -S socket display -p '#{pid}' > pids",
    'until [ -s job ]; do sleep 0.02; done; cat job >> pids',
    'nohup sleep 306 >/dev/null 2>&1 & echo $! >> pids',
  ];
  const steps = [{ run: daemons.join('; ') }, { run: 'sleep 307', daemon: true }, { say: 'ok' }];
  const made = rig(once(...steps), { permissions: 'allow' });
  await run(made);
  const pids = readFileSync(join(made.directory, 'pids'), 'utf8').trim().split('\n').map(Number);
  onTestFinished(() => {
    for (const pid of pids.filter(isAlive).reverse()) process.kill(pid);
  });
  await gone(await commandPid(made, 'sleep 307'));
  expect(pids.filter(isAlive)).toHaveLength(3);
});

test("the next start ends the agy of a host that was killed, and leaves a living host's alone", async () => {
  const rules = [{ when: 'go', steps: [{ run: 'sleep 308', waitMs: 600_000 }] }];
  const made = rig({ neverExits: true, rules }, { permissions: 'allow', terminationGraceMs: 50 });
  const host = script(made);
  const command = await commandPid(made, 'sleep');
  const agy = made.sim.starts('acp')[0]?.pid ?? 0;
  await made.send('hello');
  expect(isAlive(agy)).toBe(true);

  host.kill('SIGKILL');
  await event(host, 'exit');
  await rig({}, { stateDir: made.stateDir }).send('hello');
  await gone(agy, command);
  expect(isAlive(made.sim.starts('acp')[1]?.pid ?? 0)).toBe(true);
});

test('a note of a run never ends the process that now has its id', async () => {
  const bystander = spawn('sleep', ['309']);
  onTestFinished(() => void bystander.kill());
  const made = rig();
  await made.send('hello');
  const folder = join(made.stateDir, 'running');
  const path = join(folder, readdirSync(folder)[0] ?? '');
  const note = JSON.parse(readFileSync(path, 'utf8'));
  await made.provider.close();
  const owner = `${spawnSync('true').pid} 0`;
  writeFileSync(path, JSON.stringify({ ...note, data: { ...note.data, pid: bystander.pid, owner } }));

  await rig({}, { stateDir: made.stateDir }).send('hello');
  expect(existsSync(path)).toBe(false);
  expect(isAlive(bystander.pid ?? 0)).toBe(true);
});

test('a warning that agy has carried on after does not explain a later crash', async () => {
  const warning = { stderr: 'Account ineligible: Antigravity is not currently available in your location\n' };
  const rules = [
    { when: 'one', steps: [warning, { gate: 'logged' }, { say: 'fine' }], times: 1 },
    { when: 'two', steps: [{ say: 'Half' }, { crash: 1 }], times: 1 },
  ];
  const { chat, sim, stateDir } = rig({ rules });
  const say = chat();
  const first = say('one');
  await vi.waitFor(() => expect(readdirSync(join(stateDir, 'logs'))).toHaveLength(1), 20_000);
  sim.open('logged');
  await first;
  expect((await say('two')).error).toBeUndefined();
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
  expect(isAlive(agy)).toBe(true);
  expect(isAlive(command)).toBe(true);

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
