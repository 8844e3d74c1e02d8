import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { stripVTControlCharacters } from 'node:util';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { cli, createUser, type User } from './user.ts';

const hasScript = spawnSync('script', ['--version']).stdout?.includes('util-linux');

/** Runs the command on a pseudo-terminal, and types each answer once its question is on the screen. */
async function onTerminal(user: User, args: string, answers: [question: string, keys: string][] = []) {
  const command = `stty cols 100 rows 50; "${process.execPath}" "${cli}" ${args}`;
  const child = spawn('script', ['-qec', command, '/dev/null'], { cwd: user.project, env: user.env });
  onTestFinished(() => void child.kill());
  const closed = once(child, 'close');
  let screen = '';
  child.stdout.setEncoding('utf8').on('data', (text) => (screen += text));
  for (const [question, keys] of answers) {
    await vi.waitFor(() => expect(stripVTControlCharacters(screen)).toContain(question), 30_000);
    child.stdin.write(keys);
  }
  const [code] = await closed;
  return { code, screen };
}

describe.skipIf(!hasScript)('on a terminal', () => {
  test('setup offers an API key', async () => {
    const user = createUser({}, { env: { GEMINI_API_KEY: 'secret' } });
    const { code } = await onTerminal(user, 'setup', [
      ['How should agy sign in?', '\r'],
      ['holds the key', '\r'],
    ]);
    expect(code).toBe(0);
    expect(user.config().provider.agy.options.accounts.key).toEqual({ auth: 'api-key', apiKeyEnv: 'GEMINI_API_KEY' });
  });

  test("a second sign-in is agy's own, and Ctrl+C at the question keeps the account", async () => {
    const user = createUser();
    const added = await onTerminal(user, 'accounts add second --auth login', [['Paste the code', 'code\r']]);
    expect(added).toMatchObject({ code: 0, screen: expect.stringContaining('suspended') });
    expect(user.sim.starts('login')[0]?.argv.join()).toContain('accounts/second/');
    expect((await onTerminal(user, 'accounts remove second', [['Remove "second"', '\x03']])).code).toBe(130);
    expect(await user.json('accounts', 'check', 'second')).toMatchObject([{ status: 'ok' }]);
  });

  test('a table has a header, and colour unless NO_COLOR is set', async () => {
    const user = createUser();
    expect((await onTerminal(user, 'accounts list')).screen).toContain('\x1b[36mdefault');
    user.env.NO_COLOR = '1';
    expect((await onTerminal(user, 'accounts list')).screen).toMatch(/^ACCOUNT +AUTH.*\r\ndefault +login/);
  });
});
