import { describe, expect, test } from 'vitest';
import { hasTerminal, onTerminal } from './on-terminal.ts';
import { createUser } from './user.ts';

describe.skipIf(!hasTerminal)('on a terminal', () => {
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
