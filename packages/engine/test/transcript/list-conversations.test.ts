import { createHook } from 'node:async_hooks';
import { mkdirSync, readdirSync, symlinkSync, utimesSync, writeFileSync } from 'node:fs';
import { createRequire, isBuiltin } from 'node:module';
import { join } from 'node:path';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { listConversations } from '../../src/transcript/list-conversations.ts';
import { parseSummaries } from '../../src/transcript/summaries.ts';
import { answer, newAgyDir, prompt, writeTranscript } from './agy-dir.ts';

const databasePath = (agyDir: string): string => join(agyDir, 'antigravity-cli', 'conversation_summaries.db');

const fromFolders = [
  { id: 'new', title: 'Fix the build', updatedAt: 3000 },
  { id: 'untitled', title: 'untitled', updatedAt: 2000 },
  { id: 'old', title: 'Hello', updatedAt: 1000 },
];

function withFolders(): string {
  const agyDir = newAgyDir();
  utimesSync(writeTranscript(agyDir, 'old', prompt(0, 'Hello'), 'transcript.jsonl'), 1, 1);
  utimesSync(writeTranscript(agyDir, 'untitled', '{"step_'), 2, 2);
  utimesSync(writeTranscript(agyDir, 'new', prompt(0, 'Fix\nthe \u001b[1mbuild') + answer(1, 'Done')), 3, 3);
  return agyDir;
}

test('lists the folders newest first, without links and sessions that got no prompt', async () => {
  const agyDir = withFolders();
  const brain = join('antigravity-cli', 'brain');
  mkdirSync(join(agyDir, brain, 'spare'));
  symlinkSync(join(withFolders(), brain, 'new'), join(agyDir, brain, 'link'));
  writeFileSync(databasePath(agyDir), 'not a database');
  expect(await listConversations(agyDir)).toEqual(fromFolders);
});

test('lets other work run while it lists thousands', async () => {
  const agyDir = newAgyDir();
  for (let place = 0; place < 3100; place++)
    mkdirSync(join(agyDir, 'antigravity-cli', 'brain', `c${place}`), { recursive: true });
  writeTranscript(agyDir, 'c3099', prompt(0, 'Hello'));
  const pauses = createHook({ init: (_id, type) => void (type === 'Immediate' && count++) });
  let count = 0;
  pauses.enable();
  expect(await listConversations(agyDir)).toMatchObject([{ id: 'c3099' }]);
  pauses.disable();
  expect(count).toBeGreaterThan(2);
});

test('lists nothing where agy has never run', async () => {
  expect(await listConversations(join(newAgyDir(), 'missing'))).toEqual([]);
});

test("reads a summary's time and its first local folder", () => {
  const uris = '["vscode-remote://ssh-remote+box/srv","file:///work/my%20shop"]';
  expect(
    parseSummaries([
      { id: 'a', title: 'Shop', time: '2026-11-20 02:15:00.123456789+02:00', uris },
      { id: 'b', title: '', time: '0001-01-01 00:00:00+00:00', uris: '' },
      { id: '--flag', title: 'No id' },
    ]),
  ).toEqual([
    { id: 'a', title: 'Shop', directory: '/work/my shop', updatedAt: Date.parse('2026-11-20T00:15:00.123Z') },
    { id: 'b', title: 'b', updatedAt: 0 },
  ]);
});

test('any summary gives a conversation that is safe to show', () => {
  const text = fc.string({ unit: 'binary-ascii' });
  const value = fc.oneof(text, fc.jsonValue());
  const uris = fc.oneof(
    value,
    text.map((path) => JSON.stringify([`file:///${encodeURIComponent(path)}`])),
  );
  const property = fc.property(fc.record({ id: fc.uuid(), title: value, preview: value, time: value, uris }), (row) => {
    const [conversation] = parseSummaries([row]);
    expect(conversation?.title).toMatch(/^\P{Cc}+$/u);
    expect(conversation?.directory ?? '').not.toMatch(/\p{Cc}/u);
    expect(conversation?.updatedAt).toBeGreaterThanOrEqual(0);
  });
  fc.assert(property, { seed: 1, numRuns: 300 });
});

describe.skipIf(!isBuiltin('node:sqlite'))('with node:sqlite', () => {
  const summaries = `
    CREATE TABLE conversation_summaries
      (conversation_id, title, preview, step_count, last_modified_time, workspace_uris, parent_conversation_id);
    INSERT INTO conversation_summaries VALUES
      ('a', '', 'Preview', 2, '2026-11-01 08:00:00+00:00', '[]', ''),
      ('b', 'Title', 'Preview', 2, '2026-11-02 08:00:00+00:00', '["file:///shop"]', ''),
      ('subagent', 'Research', '', 2, '2026-11-03 08:00:00+00:00', '[]', 'b'),
      ('spare', '', '', 0, '2026-11-04 08:00:00+00:00', '[]', '')`;
  const fromDatabase = [
    { id: 'b', title: 'Title', directory: '/shop' },
    { id: 'a', title: 'Preview' },
  ];

  function create(agyDir: string, sql: string): { close(): void } {
    const { DatabaseSync } = createRequire(import.meta.url)('node:sqlite');
    const database = new DatabaseSync(databasePath(agyDir));
    database.exec(`PRAGMA journal_mode = wal; ${sql}`);
    return database;
  }

  test('reads the database while agy has it open, and leaves no file behind when it has not', async () => {
    const agyDir = withFolders();
    const database = create(agyDir, summaries);
    expect(await listConversations(agyDir)).toMatchObject(fromDatabase);
    database.close();
    expect(await listConversations(agyDir)).toMatchObject(fromDatabase);
    expect(readdirSync(join(agyDir, 'antigravity-cli'))).toEqual(['brain', 'conversation_summaries.db']);
  });

  test('lists the folders when the database has other columns', async () => {
    const agyDir = withFolders();
    create(agyDir, summaries.replace('last_modified_time', 'modified')).close();
    expect(await listConversations(agyDir)).toEqual(fromFolders);
  });
});
