import { existsSync, readFileSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import type { Step } from '../src/index.ts';
import { AcpClient } from './acp-client.ts';
import { brain, put, scripted, tempDir } from './agy-process.ts';

const SETTINGS = '.gemini/antigravity-cli/settings.json';
const write = (path: string): Step => ({ write: path, content: 'x' });

async function asks(agy: AcpClient, step: Step): Promise<boolean> {
  const before = agy.requests.length;
  agy.sim.script({ rules: [{ when: '', steps: [step] }] });
  await agy.prompt('go');
  return agy.requests.length > before;
}

async function start(flags: string[] = [], env?: Record<string, string>): Promise<AcpClient> {
  const agy = await AcpClient.withSession(scripted([]), flags, { env });
  agy.permit('allow');
  return agy;
}

test('where a file lies decides whether agy asks', async () => {
  const [temporary, added, outside] = [tempDir(), tempDir(), tempDir()];
  const agy = await start(['--add-dir', added], { TMPDIR: temporary });
  symlinkSync(outside, join(temporary, 'out'));
  symlinkSync(temporary, join(agy.cwd, 'tmp'));

  expect(await asks(agy, write('a')), 'a write in the project').toBe(true);
  expect(await asks(agy, { read: '.env' }), 'a read in the project').toBe(false);
  expect(await asks(agy, { read: join(added, 'a') }), 'a read in an added folder').toBe(false);
  expect(await asks(agy, { read: join(outside, 'a') }), 'a read elsewhere').toBe(true);
  expect(await asks(agy, write(join(temporary, 'a'))), 'a write in TMPDIR').toBe(false);
  expect(await asks(agy, write('tmp/new/a')), 'a write through a link into TMPDIR').toBe(false);
  expect(await asks(agy, write(join(temporary, 'out/a'))), 'a write through a link out of TMPDIR').toBe(true);
  await agy.call('session/set_mode', { modeId: 'accept-edits' });
  expect(await asks(agy, write(join(added, 'a'))), 'an accepted edit in an added folder').toBe(false);
});

test('over ACP the lists in settings.json do nothing, while grants and toolPermission do', async () => {
  const agy = await start();
  put(agy.sim.dir, SETTINGS, { permissions: { allow: ['command(true)'], deny: ['command(echo)'] } });
  expect(await asks(agy, { run: 'true' }), 'an allowed command').toBe(true);
  expect(await asks(agy, { run: 'echo a' }), 'a denied command').toBe(true);
  put(agy.sim.dir, '.gemini/config/config.json', {
    userSettings: { globalPermissionGrants: { allow: ['command(echo)'] } },
  });
  expect(await asks(agy, { run: 'echo a' }), 'a granted command').toBe(false);
  put(agy.sim.dir, SETTINGS, { toolPermission: 'always-proceed' });
  expect(await asks(agy, { run: 'true' }), 'always-proceed').toBe(false);
  put(agy.sim.dir, SETTINGS, { toolPermission: 'strict' });
  expect(await asks(agy, { read: 'a' }), 'a strict read').toBe(true);
  expect(await asks(agy, { search: 'a' }), 'a strict search').toBe(false);
});

test('a steering prompt is refused while a request is open, and while a cancel is under way', async () => {
  const agy = await AcpClient.withSession(scripted([{ run: 'true' }]));
  const first = agy.prompt('go');
  await agy.line(({ method }) => method === 'session/request_permission');
  expect((await agy.prompt('more')).error).toEqual({
    code: -32603,
    message: `Can't add this prompt to session ${agy.sessionId}: the running prompt is waiting for a permission or question answer; answer it or send session/cancel, then send this prompt again`,
  });

  // Both in one write, so that they are read together.
  agy.child.stdin.cork();
  agy.cancel();
  const second = agy.prompt('more');
  agy.child.stdin.uncork();
  expect((await second).error?.message).toContain('the running prompt is being cancelled');
  expect((await first).result?.stopReason).toBe('cancelled');
  expect(agy.sim.prompts()).toHaveLength(1);
});

test('a script cannot call a tool that agy lacks, and a relative write never shows', async () => {
  const agy = await AcpClient.withSession(
    scripted([{ write: 'a', content: 'x', verbatim: true }, { tool: 'list_dir' }]),
  );
  expect((await agy.prompt('go')).error?.message).toContain('"list_dir"');
  expect(agy.updates('tool_call')).toEqual([]);
});

test('the checklist is update_steps from 1.5.16, and task.md before', async () => {
  const checklist = [
    { title: 'One', status: 'done' as const },
    { title: 'Two', status: 'in_progress' as const },
  ];
  const agy = await AcpClient.withSession(scripted([{ checklist }]));
  const file = join(brain(agy.sim, agy.sessionId), 'task.md');
  await agy.prompt('go');
  expect(agy.updates('tool_call')).toMatchObject([{ title: 'Run update_steps', rawInput: { steps: checklist } }]);
  expect(existsSync(file)).toBe(false);

  agy.sim.script({ version: '1.5.15' });
  await agy.prompt('go');
  expect(readFileSync(file, 'utf8')).toBe('- [x] One\n- [/] Two\n');
  expect(JSON.parse(readFileSync(`${file}.metadata.json`, 'utf8'))).toMatchObject({ summary: 'The task list.' });
});
