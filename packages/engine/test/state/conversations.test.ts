import { existsSync, mkdtempSync, readdirSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { defaultAccount, resolveAccount } from '../../src/accounts/account.ts';
import { defaultConfig } from '../../src/config/config.ts';
import { Conversations } from '../../src/conversations/conversations.ts';

const open = (): Conversations => new Conversations(mkdtempSync(join(tmpdir(), 'conversations-')));

test('a staged file stays while a turn has its conversation', async () => {
  const conversations = open();
  await conversations.lock('c', {});
  const path = conversations.stage('c', 'txt', 'a long document');
  conversations.forget('c');
  expect(existsSync(path)).toBe(true);
});

test('forgetting a conversation deletes only what we staged', () => {
  const conversations = open();
  const folder = dirname(conversations.stage('c', 'txt', 'a long document'));
  writeFileSync(join(folder, 'notes.txt'), 'mine');
  conversations.forget('c');
  expect(readdirSync(folder)).toEqual(['notes.txt']);
});

test.each([
  ['skills/pdf/SKILL.md', true],
  ['config/plugins/docs/skills/pdf/SKILL.md', true],
  ['antigravity-cli/brain/c/task.md', true],
  ['antigravity-cli/brain/other/task.md', false],
  ['skills/../oauth_creds.json', false],
  ['config/mcp_config.json', false],
  ['antigravity-cli/mcp/github/create_issue.json', true],
  ['antigravity-cli/mcp/mcp_config.json', false],
  ['skills/pdf/.env', false],
  ['../skills/pdf/SKILL.md', false],
])("a read of %s in agy's folder is agy's own business: %s", (path, isInternal) => {
  const account = resolveAccount(defaultConfig(), defaultAccount);
  expect(open().isInternal(account, 'c', { kind: 'read', path: `${account.agyDir}/${path}` })).toBe(isInternal);
});
