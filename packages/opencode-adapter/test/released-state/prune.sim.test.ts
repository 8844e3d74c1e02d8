import { randomUUID } from 'node:crypto';
import { existsSync, lutimesSync, mkdirSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test, vi } from 'vitest';
import { Delegations } from '../../src/tools/delegate/delegations.ts';
import { providerOn, released, unpack } from './unpack.ts';

const pruned = ['bindings', 'conversations', 'delegations', 'logs', 'requests', 'scratch', 'staged'];
const id = randomUUID();

const usersFiles: Record<string, string> = {
  ...Object.fromEntries(
    [...pruned, 'agy-logs'].flatMap((folder) => [
      [`${folder}/notes.txt`, 'mine'],
      [`${folder}/keys.json`, '{"version":1,"data":{"mine":true}}'],
      [`${folder}/keys.json.lock`, ''],
      [`${folder}/old/report.pdf`, 'mine'],
    ]),
  ),
  'logs/2020-01-01-messages.log': 'mine',
  'requests/2020-01-01.jsonl': '{"url":"/"}\n',
  [`staged/${id}/photo.png`]: 'mine',
  [`conversations/${id}.json`]: '{"messages":[]}',
  'scratch/agy-run-backup/work.txt': 'mine',
  'bindings/new.json': 'the very name that this chat needs',
};

// With the private modes, a mode is no help in telling the user's files from ours.
test("pruning deletes the released version's old files, and nothing of the user's", async () => {
  const root = unpack();
  const inState = (name: string): string => join(root, 'state', name);
  for (const [name, text] of Object.entries(usersFiles)) {
    mkdirSync(dirname(inState(name)), { recursive: true, mode: 0o700 });
    writeFileSync(inState(name), text, { mode: name === 'bindings/new.json' ? 0o644 : 0o600 });
  }
  symlinkSync(join(root, 'project'), inState(`scratch/agy-run-${id}`));
  writeFileSync(inState('limiter/default.json'), '');
  for (const name of readdirSync(inState(''), { recursive: true, encoding: 'utf8' })) lutimesSync(inState(name), 0, 0);
  // Else a request on the day that the files were written would go into the old log.
  vi.useFakeTimers({ toFake: ['Date'], now: released.writtenAt + 2 * 86_400_000, shouldAdvanceTime: true });

  const { provider, sim } = providerOn(root, { workdirMode: 'scratch' });
  sim.script({ rules: [{ when: '', steps: [{ stderr: 'a warning' }, { say: 'done' }] }] });
  await provider('gemini-3.8-flash').doGenerate({
    prompt: [{ role: 'user', content: [{ type: 'text', text: 'hello' }] }],
    headers: { 'x-opencode-session-id': 'new' },
  });
  new Delegations(inState(''), 'new').add({ conversationId: id, account: 'default', directory: root });

  const ours = Object.keys(released.files).filter((name) =>
    pruned.some((folder) => name.startsWith(`state/${folder}/`)),
  );
  await vi.waitFor(() => expect(ours.filter((name) => existsSync(join(root, name)))).toEqual([]), { timeout: 30_000 });
  const left = Object.keys(usersFiles).map((name) => [name, readFileSync(inState(name), 'utf8')]);
  expect(Object.fromEntries(left)).toEqual(usersFiles);
  expect(existsSync(inState(`scratch/agy-run-${id}`))).toBe(true);
});
