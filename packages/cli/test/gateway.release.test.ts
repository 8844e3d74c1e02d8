import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, mkdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { expect, onTestFinished, test } from 'vitest';
import { hasTerminal, onTerminal } from './on-terminal.ts';
import { cli, createUser, type User } from './user.ts';

function automatedUser(clients: Record<string, string> = {}) {
  const user = createUser();
  user.setOptions({ automation: true });
  for (const [name, script] of Object.entries(clients))
    writeFileSync(join(user.sim.dir, name), `#!/usr/bin/env node\n${script}`, { mode: 0o755 });
  return user;
}

function start({ project, env }: User, ...args: string[]) {
  const child = spawn(process.execPath, [cli, ...args], { cwd: project, env });
  onTestFinished(() => void child.kill());
  const lines = createInterface(child.stdout)[Symbol.asyncIterator]();
  async function lineWith(text: string): Promise<string> {
    const { value } = await lines.next();
    if (value === undefined) throw new Error(`It ended without a line with "${text}".`);
    return value.includes(text) ? value : lineWith(text);
  }
  return { child, lineWith, exitCode: once(child, 'exit').then(([code]) => code) };
}

test('serve keeps a private key, logs a request, holds its port, and stops on a signal', async () => {
  const user = automatedUser();
  const { child, lineWith, exitCode } = start(user, 'serve', '--port', '0');
  const url = new URL(/http[^,]+/.exec(await lineWith('agy is at'))?.[0] ?? '');
  const keyFile = join(user.stateDir, 'gateway.key');
  expect(await lineWith('AGY_GATEWAY_KEY')).toContain(`$(cat ${keyFile})`);
  expect(statSync(keyFile).mode & 0o777).toBe(0o600);
  const key = readFileSync(keyFile, 'utf8');
  expect((await user.run('serve', '--port', url.port)).stderr).toContain(`Port ${url.port} is in use`);
  expect(readFileSync(keyFile, 'utf8')).toBe(key);
  const body = JSON.stringify({ model: 'default', input: 'hi' });
  await fetch(`${url}v1/responses`, { method: 'POST', body, headers: { 'x-api-key': key } });
  expect(await lineWith('POST')).toMatch(/POST \/v1\/responses 200 \d+ ms · default · done · \d+ tokens$/);
  child.kill('SIGINT');
  expect(await exitCode).toBe(0);
});

test.each([['serve'], ['launch', 'pi']])('%s says at once that it needs automation', async (...command) => {
  const user = automatedUser({ pi: 'console.log("started")' });
  user.setOptions({});
  expect(await user.run(...command)).toEqual({
    code: 1,
    stdout: '',
    stderr: expect.stringMatching(/automation.*accounts add/),
  });
});

test('launch names the install command of a missing client', async () => {
  const user = automatedUser();
  user.env.PATH = user.sim.dir;
  expect((await user.run('launch', 'codex')).stderr).toContain('npm install -g @openai/codex');
});

test("launch says where the client's options go", async () => {
  expect((await automatedUser().run('launch', 'claude', '-p', 'hi')).stderr).toContain('go after --');
});

test('launch refuses an unknown model before the client starts', async () => {
  const result = await automatedUser({ pi: 'console.log("started")' }).run('launch', 'pi', '--model', 'gpt-9');
  expect(result).toMatchObject({ stdout: '', stderr: expect.stringContaining('no model "gpt-9"') });
});

test("launch passes on arguments and the exit code, keeps the key out of them, and leaves the user's settings", async () => {
  const claude = 'console.log(JSON.stringify([process.argv.slice(2), process.env.AGY_GATEWAY_KEY])); process.exit(7)';
  const user = automatedUser({ claude });
  const settings = join(user.home, '.claude', 'settings.json');
  mkdirSync(join(user.home, '.claude'));
  writeFileSync(settings, '{"model":"mine"}');
  const { code, stdout } = await user.run('launch', 'claude', '--', '-p', 'a "b" $c', '--model', 'x');
  const [args, key] = JSON.parse(stdout);
  expect(code).toBe(7);
  expect(args.slice(-4)).toEqual(['-p', 'a "b" $c', '--model', 'x']);
  expect(args.join()).not.toContain(key);
  expect(existsSync(args[args.indexOf('--settings') + 1])).toBe(false);
  expect(readFileSync(settings, 'utf8')).toBe('{"model":"mine"}');
});

test.each([['--settings', 'mine.json'], ['--settings={}']])(
  'launch refuses %s, which would send Claude Code to its usual provider',
  async (...args) => {
    const result = await automatedUser({ claude: 'console.log("started")' }).run('launch', 'claude', '--', ...args);
    expect(result).toMatchObject({ stdout: '', stderr: expect.stringContaining('would not use agy') });
  },
);

test('launch warms agy while the client runs, and passes on a signal', async () => {
  const user = automatedUser({ pi: 'console.log("ready"); setInterval(() => {}, 1000)' });
  const { child, lineWith, exitCode } = start(user, 'launch', 'pi');
  await lineWith('ready');
  await user.sim.until((record) => record.type === 'request' && record.method === 'session/new');
  child.kill('SIGTERM');
  expect(await exitCode).toBe(143);
});

test.skipIf(!hasTerminal)(
  'launch gives the client the terminal, where Ctrl+C reaches it once and ends nothing else',
  async () => {
    const pi = `let presses = 0;
    process.on('SIGINT', () => console.log('pressed', ++presses));
    process.stdin.once('data', () => process.exit(10 + presses));
    console.log('terminal', process.stdin.isTTY, process.stdout.isTTY);`;
    const keys: [string, string][] = [
      ['terminal true true', '\x03'],
      ['pressed 1', '\r'],
    ];
    expect((await onTerminal(automatedUser({ pi }), 'launch pi', keys)).code).toBe(11);
  },
);
