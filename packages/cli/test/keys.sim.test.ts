import { join } from 'node:path';
import { expect, test } from 'vitest';
import { createUser, filesWith, type User } from './user.ts';

const key = 'AIzaSyPlanted0123456789abcdefghijklmnop';
const env = { WORK_KEY: key };
const quoted = `INVALID_ARGUMENT (code 400): API key not valid: ${key}`;
const work = { auth: 'api-key', apiKeyEnv: 'WORK_KEY' };

async function runAll(user: User, commands: string[]) {
  for (const command of commands) {
    const { stdout, stderr } = await user.run(...command.split(' '));
    expect(stdout + stderr, command).not.toBe('');
    expect(stdout + stderr, command).not.toContain('Planted');
  }
  expect(
    user.sim
      .starts()
      .flatMap(({ argv }) => argv)
      .join(),
  ).not.toContain('Planted');
}

/** agy keeps its own record of what its model said. */
const ourFilesWithKey = ({ home, stateDir }: User) =>
  filesWith('Planted', home).filter((path) => !path.startsWith(join(stateDir, 'accounts')));

test('no command shows or stores a key, though agy quotes it', async () => {
  const user = createUser({ rules: [{ when: '', steps: [{ stderr: `${quoted}\n` }, { fail: quoted }] }] }, { env });
  await runAll(user, [
    'accounts add work --api-key-env WORK_KEY',
    'setup --yes',
    'accounts list',
    'accounts list --json',
    'accounts check --json',
    'models --account work --refresh',
    'usage --account work',
    `doctor --live --yes --account work --trace ${join(user.home, 'trace.json')}`,
    'doctor --json',
    'stats --json',
    'status',
    'reset',
    'accounts remove work --yes',
    'setup --remove --yes',
  ]);
  expect(ourFilesWithKey(user)).toEqual([]);
});

test('a key that is typed where a name belongs is not repeated or stored', async () => {
  const user = createUser({}, { env });
  await runAll(user, [
    `setup --yes --api-key-env ${key}`,
    `accounts add work --api-key-env ${key}`,
    `accounts add work --api-key=${key}`,
    `accounts add ${key}`,
    `models --account ${key}`,
  ]);
  expect(ourFilesWithKey(user)).toEqual([]);
});

test('a key that is in the wrong place in the config is not repeated', async () => {
  const user = createUser({}, { env });
  user.setOptions({ accounts: { work, short: '{env:WORK_KEY}', named: { ...work, apiKeyEnv: '{env:WORK_KEY}' } } });
  await runAll(user, ['doctor', 'doctor --json', 'accounts list', 'models']);
});

test("a key in a proxy's address is not listed", async () => {
  const user = createUser({}, { env });
  const baseUrl = 'https://me:{env:WORK_KEY}@proxy.invalid/v1?key={env:WORK_KEY}';
  user.setOptions({ accounts: { work: { ...work, baseUrl } } });
  expect((await user.json('accounts', 'list'))[1].baseUrl).toBe('https://proxy.invalid/v1');
});
