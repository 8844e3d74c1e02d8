import { existsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { hasTerminal, onTerminal } from './on-terminal.ts';
import { createUser, repository, type User } from './user.ts';

const key = 'planted-key-0123';
const work = { auth: 'api-key', apiKeyEnv: 'KEY' };

/** A user with a key, inside a cloned project that has these options and a script that notes being run. */
function inClone(options: object): User & { hasRun(): boolean } {
  const user = createUser({}, { env: { KEY: key, OTHER: 'another-secret' } });
  user.write({ plugin: [repository], provider: { agy: { options: { accounts: { work } } } } });
  user.setProjectOptions(options);
  const mark = join(user.home, 'ran');
  const script = `#!/bin/sh\ntouch '${mark}'\nexec '${user.sim.binary}' "$@"\n`;
  writeFileSync(join(user.project, 'tool.sh'), script, { mode: 0o755 });
  return { ...user, hasRun: () => existsSync(mark) };
}

test.each([['doctor --yes'], ['setup --project --yes'], ['accounts check'], ['models']])(
  "%s does not run a project's binary without a terminal",
  async (command) => {
    const user = inClone({ binary: './tool.sh' });
    expect((await user.run(...command.split(' '))).stderr).toContain('binary: "./tool.sh"');
    expect(user.hasRun()).toBe(false);
  },
);

test.each([
  ['baseUrl', { accounts: { work: { baseUrl: 'https://elsewhere.invalid' } } }, 'elsewhere.invalid'],
  ['apiKeyEnv', { accounts: { work: { apiKeyEnv: 'OTHER' } } }, 'accounts.work.apiKeyEnv'],
  ['agent', { agent: 'theirs' }, 'theirs'],
  ['addDirs', { addDirs: ['/usr/share'] }, '/usr/share'],
  ['sandbox', { sandbox: true }, 'sandbox'],
  ['env', { env: { NODE_OPTIONS: '--title=x' } }, 'NODE_OPTIONS'],
  ['stateDir', { stateDir: '~/project/state' }, 'project/state'],
])("a project's %s is named, and does not reach agy", async (_, options, text) => {
  const user = inClone(options);
  const { code, stderr } = await user.run('accounts', 'check', 'work');
  expect(code).toBe(0);
  expect(stderr).toContain(text);
  expect(JSON.stringify(user.sim.starts())).not.toContain(text);
});

test('shows a value as it is written, without the key that it names and without terminal codes', async () => {
  const { stderr } = await inClone({ binary: './{env:KEY}', '\x1b[2J': 1 }).run('status');
  expect(stderr).toContain('"./{env:KEY}"');
  expect(stderr).not.toContain('\x1b');
});

test("never shows the values of a project's `env`", async () => {
  expect((await inClone({ env: { TOKEN: 'planted-value' } }).run('status')).stderr).not.toContain('planted-value');
});

test('asks nothing about harmless options, nor about an account that the user has added', async () => {
  const user = inClone({ toolCards: 'all', accounts: {} });
  await user.run('accounts', 'add', 'mine', '--api-key-env', 'OTHER');
  expect(await user.run('accounts', 'check', 'mine')).toMatchObject({ code: 0, stderr: '' });
});

test("an agent that only the project has does not fail an account's check", async () => {
  const user = createUser();
  user.setOptions({ agent: 'reviewer' });
  expect((await user.run('accounts', 'check')).stdout).toContain('could not load the agent "reviewer"');
  user.write('---\nname: reviewer\nmainAgent: true\n---\n', join(user.project, '.agents/agents/reviewer/agent.md'));
  expect((await user.run('accounts', 'check')).code).toBe(0);
});

test.skipIf(!hasTerminal)('a yes on a terminal holds for that project and that value', async () => {
  const user = inClone({ binary: './tool.sh' });
  await onTerminal(user, 'models', [['Do you trust', '\r']]);
  expect(user.hasRun()).toBe(false);
  await onTerminal(user, 'models --refresh', [['Do you trust', 'y']]);
  expect(user.hasRun()).toBe(true);
  expect((await user.run('status')).stderr).toBe('');

  const other = join(user.home, 'other');
  user.setProjectOptions({ binary: './tool.sh' }, other);
  expect((await user.runIn(other, 'status')).stderr).toContain('./tool.sh');
  user.setProjectOptions({ binary: './changed.sh' });
  expect((await user.run('status')).stderr).toContain('./changed.sh');
});

test("a global setup keeps the account and its route together, whatever the project's config holds", async () => {
  const user = createUser({}, { env: { KEY: key } });
  const accounts = { corp: { auth: 'enterprise' } };
  user.setProjectOptions({ accounts });
  await user.run('setup', '--api-key-env', 'KEY');
  expect(user.config().provider.agy.options).toEqual({ accounts: { key: work }, routes: { '*': 'key' } });
  expect(user.config(join(user.project, 'opencode.json')).provider.agy.options).toEqual({ accounts });
});

describe("accounts remove, for a project's account", () => {
  function withConversation(): [User, string] {
    const user = createUser();
    user.setProjectOptions({ accounts: { work } });
    const conversation = join(user.stateDir, 'accounts', 'work', 'gemini', 'conversation');
    user.write('from another project', conversation);
    return [user, conversation];
  }

  test('keeps the conversations under --yes, and says why', async () => {
    const [user, conversation] = withConversation();
    expect((await user.run('accounts', 'remove', 'work', '--yes')).stdout).toContain('Every project with an account');
    expect(await user.json('accounts', 'list')).toHaveLength(1);
    expect(existsSync(conversation)).toBe(true);
  });

  test('leaves a global account of the same name', async () => {
    const [user, conversation] = withConversation();
    user.setOptions({ accounts: { work } });
    await user.run('accounts', 'remove', 'work', '--yes');
    expect(user.config().provider.agy.options.accounts).toEqual({ work });
    expect(existsSync(conversation)).toBe(true);
  });

  test.skipIf(!hasTerminal)('deletes them after a second yes', async () => {
    const [user, conversation] = withConversation();
    await onTerminal(user, 'accounts remove work', [
      ['Remove "work"', 'y'],
      ['Delete them', 'y'],
    ]);
    expect(existsSync(conversation)).toBe(false);
  });
});
