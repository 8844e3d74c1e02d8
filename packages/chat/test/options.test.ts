import { homedir } from 'node:os';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { readOptions } from '../src/index.ts';

test.each([
  [{ timeoutMs: 'ten' }, '"timeoutMs" must be a whole number from 1 to 2147483647, got "ten".'],
  [{ workdirmode: 'scratch' }, '"workdirmode" is not an option. Did you mean "workdirMode"?'],
  [{ bin: '/x' }, 'Did you mean "binary"?'],
  [{ colour: 1 }, '"colour" is not an option. The options are: binary, '],
  [
    { permissions: 'Deny' },
    '"permissions" must be one of "opencode", "deny", "allow", got "Deny". Did you mean "deny"?',
  ],
  [
    { limits: { automated: { dailycap: 1 } } },
    '"limits.automated.dailycap" is not an option. Did you mean "dailyCap"?',
  ],
  [{ stateDir: 'state' }, '"stateDir" must be an absolute path, got "state".'],
  [{ wsl: { distro: '-u root' } }, '"wsl.distro" must be a name that `wsl --list` shows, got "-u root".'],
  [{ imageInput: 'no' }, '"imageInput" must be true or false, got "no".'],
  [
    { accounts: { work: {} } },
    '"accounts.work.auth" must be one of "login", "api-key", "enterprise", "business", got nothing.',
  ],
  [{ accounts: { '../up': { auth: 'login' } } }, '"accounts.../up" must be named with lower-case letters'],
  [{ routes: { 'claude-*': 'gone' } }, '"routes.claude-*" must be one of the accounts default, got "gone".'],
  [
    { accounts: { spare: { auth: 'login' } }, fallback: 'spare/default' },
    'with an API-key account, got "spare/default".',
  ],
  [{ fallback: ['default', 'gone/default'] }, 'with an API-key account, got "gone/default".'],
  [{ fallback: [1] }, '"fallback" must be a model, or a list of models, got [1].'],
  [{ addDirs: '/work' }, '"addDirs" must be a list, got "/work".'],
  [{ addDirs: ['../lib'] }, '"addDirs.0" must be an absolute path, got "../lib".'],
  [{ agent: '--sandbox' }, `"agent" must be the name of one of agy's agents`],
  [{ accounts: { corp: { auth: 'business', location: 'us' } } }, '"accounts.corp.project" must be set'],
  [
    { accounts: { corp: { auth: 'login', project: 'acme' } } },
    '"accounts.corp.project" is only for "auth": "business".',
  ],
])('%j is explained', (given, message) => expect(readOptions(given).problem?.message).toContain(message));

test('a key that is pasted where its variable belongs is not repeated', () => {
  const { problem } = readOptions({ accounts: { work: { auth: 'api-key', apiKeyEnv: 'AIzaSecret' } } });
  expect(problem?.message).toContain('not the key');
  expect(problem?.message).not.toContain('AIzaSecret');
});

test.each([
  { env: 'A=secret' },
  { env: ['A=secret'] },
  { env: { 'A=secret': '' } },
  { env: { A: ['secret'] } },
  { env: { A: 'secret\0' } },
  { accounts: 'secret' },
  { accounts: { work: 'secret' } },
  { accounts: { work: { auth: 'secret' } } },
  { accounts: { work: { auth: 'api-key', baseUrl: 'secret' } } },
  { accounts: { work: { auth: 'api-key', apiKey: 'secret' } } },
  { accounts: { 'AIzaSy0123456789-secret': { auth: 'api-key' } } },
  { routes: { '*': 'AQ.Ab8RN60123456789abc_secret' } },
  { timeoutMs: 'AIzaSy0123456789-secret' },
])('the key in %j is not repeated', (given) =>
  expect(readOptions(given).problem?.message).toMatch(/^Bad option(?!.*secret)/),
);

test('one bad option leaves the others in force, so that the models can still be listed', () => {
  expect(readOptions({ binary: '~/agy', toolCards: 3 }).options).toMatchObject({
    binary: join(homedir(), 'agy'),
    toolCards: 'all',
  });
});

test("a config for agy-bridge-opencode and the host's own keys are accepted, and the later source wins", () => {
  const models = {
    'agy/flash': { name: 'Flash', limit: { context: 1, output: 2 }, variants: { low: { agyModelId: 'flash-low' } } },
  };
  const bridge = {
    workdirMode: 'scratch',
    scratchRoot: '/s',
    stateDir: '/t',
    timeoutMs: 1_230_000,
    imageInput: false,
    models,
  };
  const { options, problem } = readOptions(
    { timeoutMs: 5, prewarm: false },
    { ...bridge, name: 'agy', headers: {}, fetch },
  );
  expect(problem).toBeUndefined();
  expect(options).toMatchObject({ ...bridge, prewarm: false, models: { flash: models['agy/flash'] } });
});

test('a number or a flag may come as text, as it does from a variable', () => {
  expect(readOptions({ idleTimeoutMs: '5000', prewarm: 'false' }).options).toMatchObject({
    idleTimeoutMs: 5000,
    prewarm: false,
  });
});
