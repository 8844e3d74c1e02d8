import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { createUser, filesWith, repository } from './user.ts';

const key = 'AIzaPlantedKey0123456789';
const work = { auth: 'api-key', apiKeyEnv: 'WORK_KEY' };
const withKey = { env: { WORK_KEY: key } };

test('adds, lists, checks and removes an API-key account, and shows or stores its key nowhere', async () => {
  const user = createUser({}, withKey);
  const skill = join(user.home, '.gemini', 'skills', 'mine.md');
  user.write('a skill', skill);
  user.write('{\n  // mine\n  "model": "a/b"\n}\n');
  const before = user.read();

  const runs = [
    await user.run('accounts', 'add', 'work', '--api-key-env', 'WORK_KEY', '--base-url', 'https://gateway.invalid'),
    await user.run('accounts', 'list'),
    await user.run('accounts', 'list', '--json'),
    await user.run('accounts', 'check', 'work'),
    await user.run('models'),
  ];
  expect(runs.map(({ code }) => code)).toEqual([0, 0, 0, 0, 0]);
  expect(runs[1]?.stdout).toContain('work\tapi-key\t$WORK_KEY\tyes');
  expect(runs[4]?.stdout).toContain('agy/work/gemini-3.1-pro\t');
  expect(JSON.stringify(runs)).not.toContain(key);
  expect(filesWith(key, user.home)).toEqual([]);
  expect(user.sim.starts('acp')[0]?.env.GOOGLE_GEMINI_BASE_URL).toBe('https://gateway.invalid');
  expect(user.sim.prompts()).toEqual([]);

  expect((await user.run('accounts', 'remove', 'work')).code).toBe(2);
  expect((await user.run('accounts', 'remove', 'work', '--yes')).code).toBe(0);
  expect(user.read()).toBe(before);
  expect(existsSync(join(user.stateDir, 'accounts', 'work'))).toBe(false);
  expect(readFileSync(skill, 'utf8')).toBe('a skill');
});

test("adds beside the accounts in the plugin's own options, which a second list would hide", async () => {
  const user = createUser({}, withKey);
  user.write({ plugin: [[repository, { accounts: { work } }]] });
  await user.run('accounts', 'add', 'corp', '--auth', 'enterprise');
  expect(user.config()).toEqual({ plugin: [[repository, { accounts: { work, corp: { auth: 'enterprise' } } }]] });
});

test('adds a business account with its licence, and opens no browser without a terminal', async () => {
  const user = createUser();
  await user.run('accounts', 'add', 'corp', '--auth', 'business', '--project', 'acme', '--location', 'us');
  expect(user.config().provider.agy.options.accounts).toEqual({
    corp: { auth: 'business', project: 'acme', location: 'us' },
  });
  expect(user.sim.received('browser')).toEqual([]);
});

test.each([
  [['add', 'corp', '--auth', 'business'], '--project <id>'],
  [['add', 'corp', '--auth', 'api-key', '--project', 'acme'], 'need --auth business'],
  [['add', 'Work', '--auth', 'api-key'], 'lower-case'],
  [['add', 'default', '--auth', 'api-key'], 'not "default"'],
  [['add', 'work', '--auth', 'api-key'], 'exists'],
  [['add', 'two'], '--auth'],
  [['add', 'two', '--api-key-env', key], 'not the key'],
  [['add', 'two', '--api-key-env', ''], 'not the key'],
  [['add', 'two', `--api-key=${key}`], 'unknown option'],
  [['add', 'two', '--auth', key], 'invalid value'],
  [['add', 'two', '--base-url', 'gateway'], 'an http or https URL'],
  [['add', 'two', '--auth', 'login', '--api-key-env', 'K'], 'need --auth api-key'],
  [['add', 'two', '--auth', 'login'], 'needs a terminal'],
  [['remove', 'work', '--yes'], 'in use by "routes.gemini-*"'],
  [['remove', 'gone', '--yes'], 'no agy account "gone"'],
  [['check', 'gone'], 'no agy account "gone"'],
])('refuses accounts %j', async (args, message) => {
  const user = createUser();
  user.setOptions({ accounts: { work }, routes: { 'gemini-*': 'work' } });
  const before = user.read();
  const { code, stderr } = await user.run('accounts', ...args);
  expect({ code, stderr }).toEqual({ code: 2, stderr: expect.stringContaining(message) });
  expect(stderr).not.toContain(key);
  expect(user.read()).toBe(before);
});

test.each([
  ['is in the environment', 'plain_secret', { KEY: 'plain_secret' }],
  ['is pasted', 'sk_Xa81mQz0Tk', {}],
])('a key that could be a name and %s is neither written nor shown', async (_, secret, env) => {
  const user = createUser({}, { env });
  const result = await user.run('setup', '--api-key-env', secret);
  expect(result.code).toBe(2);
  expect(JSON.stringify(result)).not.toContain(secret);
  expect(filesWith(secret, user.home)).toEqual([]);
});

test("names OpenCode 2's service, which a restart of its window leaves running", async () => {
  const user = createUser({}, { opencode: '2.2.5' });
  expect((await user.run('accounts', 'add', 'key', '--auth', 'api-key')).stdout).toContain('opencode service stop');
});

test('says so when the keyring would make a second sign-in the same account', async () => {
  const user = createUser({ keyring: 'survives' });
  const added = await user.run('accounts', 'add', 'second', '--auth', 'login');
  expect(added).toMatchObject({ code: 1, stderr: expect.stringContaining('same Google account') });
  expect(existsSync(user.configPath())).toBe(false);

  user.setOptions({ accounts: { second: { auth: 'login' } } });
  expect(await user.json('accounts', 'check', 'second')).toMatchObject([
    { status: 'warn', detail: expect.stringContaining('keyring') },
  ]);
});

test.each([
  ['the keyring beats its key', { keyring: 'wins' } as const, withKey, 1, 'personal plan'],
  ['its variable is not set', {}, {}, 4, 'Set WORK_KEY'],
])('fails the check of an account when %s', async (_, scenario, setting, code, message) => {
  const user = createUser(scenario, setting);
  user.setOptions({ accounts: { work } });
  expect(await user.run('accounts', 'check', 'work')).toMatchObject({ code, stdout: expect.stringContaining(message) });
});

test.each([
  ['in place of an account', {}, { accounts: { work: '{env:WORK_KEY}' } }],
  ['in place of its variable', {}, { accounts: { work: { auth: 'api-key', apiKeyEnv: '{env:WORK_KEY}' } } }],
  [
    'in an error from agy',
    { rules: [{ when: '', steps: [{ fail: `API key ${key} not valid` }] }] },
    { accounts: { work }, routes: { '*': 'work' } },
  ],
])('a key %s is in no output, file or argument', async (_, scenario, options) => {
  const user = createUser(scenario, withKey);
  user.setOptions(options);
  const commands = [
    'setup',
    'doctor --live --yes --trace trace.json',
    'accounts list --json',
    'status',
    'stats --json',
  ];
  for (const command of commands) expect(JSON.stringify(await user.run(...command.split(' ')))).not.toContain(key);
  // What agy keeps of its own words is agy's.
  expect(filesWith(key, user.home).filter((path) => !path.includes('antigravity-cli'))).toEqual([]);
  expect(JSON.stringify(user.sim.starts().map(({ argv }) => argv))).not.toContain(key);
});
