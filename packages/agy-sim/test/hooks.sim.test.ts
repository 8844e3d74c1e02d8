import { existsSync, mkdirSync, readFileSync, realpathSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import type { Sim, Step } from '../src/index.ts';
import { AcpClient } from './acp-client.ts';
import { put, scripted, tempDir } from './agy-process.ts';
import { runStream } from './headless-client.ts';

const WRITE: Step[] = [{ write: 'a.txt', content: 'x' }, { sayResult: true }];
const decide = (decision: string) => ({ command: `echo '{"decision":"${decision}","reason":"because"}'` });
const beforeTools = (...hooks: object[]) => ({ h: { PreToolUse: [{ matcher: '*', hooks }] } });
const events = (sim: Sim) => sim.received('hook').map(({ event }) => event);

async function withHooks(steps: Step[], hooks: object, flags: string[] = []): Promise<AcpClient> {
  const agy = await AcpClient.withSession(scripted(steps), flags);
  put(agy.cwd, '.agents/hooks.json', hooks);
  return agy;
}

test('hooks come from every place, and each runs in the folder of its file', async () => {
  const sim = scripted([{ say: 'ok' }]);
  const [repository, added] = [tempDir(), tempDir()];
  const cwd = join(repository, 'part');
  const folders = [
    join(sim.dir, '.gemini/config'),
    join(sim.dir, '.gemini/config/plugins/a'),
    ...[cwd, repository].flatMap((root) => ['.agents', '.agent', '_agents', '_agent'].map((name) => join(root, name))),
    join(added, '.agents'),
  ];
  mkdirSync(join(repository, '.git'));
  for (const folder of folders) put(folder, 'hooks.json', { h: { Stop: [{ command: 'pwd -P' }] } });
  await (await AcpClient.withSession(sim, ['--add-dir', added], { cwd })).prompt('go');
  expect(sim.received('hook').map(({ stdout }) => stdout.trim())).toEqual(folders.map((path) => realpathSync(path)));
});

test.each(['acp', 'headless'])('every event fires, in order, on %s', async (protocol) => {
  const sim = scripted([{ search: 'a' }, { say: 'ok' }]);
  const plain = [{ command: 'true' }];
  const matched = [
    { matcher: 'search_.*', hooks: plain },
    { matcher: 'run_command', hooks: plain },
  ];
  const h = { SessionStart: plain, PreInvocation: plain, PostInvocation: plain, Stop: plain };
  const off = { enabled: false, Stop: plain };
  put(sim.dir, '.gemini/config/hooks.json', { h: { ...h, PreToolUse: matched, PostToolUse: matched }, off });
  if (protocol === 'acp') await (await AcpClient.withSession(sim)).prompt('go');
  else await runStream(sim, ['go']);
  expect(events(sim).join(' ')).toBe(
    'SessionStart PreInvocation PreToolUse PostToolUse PostInvocation PreInvocation PostInvocation Stop',
  );
});

test('a changed file applies from the next prompt, unless agy ignores hooks', async () => {
  const agy = await withHooks(WRITE, beforeTools(decide('auto_approve')));
  expect(await agy.answerTo('go')).toMatch(/^Created file/);
  put(agy.cwd, '.agents/hooks.json', beforeTools(decide('deny')));
  expect(await agy.answerTo('go')).toBe('tool call denied by pre-tool hook: because');
  agy.sim.script({ hooks: 'ignored' });
  agy.permit('allow');
  expect(await agy.answerTo('go')).toMatch(/^Created file/);
  expect(agy.requests).toHaveLength(1);
});

test.each<[string, object[], RegExp]>([
  ['a denial after an approval', [decide('auto_approve'), decide('deny')], /denied by pre-tool hook/],
  ['a denial before an approval', [decide('deny'), decide('auto_approve')], /denied by pre-tool hook/],
  ['an exit code', [{ command: 'echo why >&2; exit 3' }], /failed: command failed: exit status 3, stderr: why$/],
  ['a timeout', [{ command: 'exec sleep 30', timeout: 0.05 }], /failed: command failed: signal: killed/],
  ['output that is not JSON', [{ command: 'echo yes' }], /^JSON hook "jsonhook__h_PreToolUse_0_0" failed/],
  ['an empty object', [{ command: 'echo {}' }], /unknown decision/],
])('%s blocks the step, even with permissions skipped', async (_, hooks, result) => {
  const agy = await withHooks(WRITE, beforeTools(...hooks), ['--dangerously-skip-permissions']);
  expect(await agy.answerTo('go')).toMatch(result);
  expect(existsSync(join(agy.cwd, 'a.txt'))).toBe(false);
});

test('`allow` does not spare the request', async () => {
  const agy = await withHooks(WRITE, beforeTools(decide('allow')));
  agy.permit('deny');
  await agy.prompt('go');
  expect(agy.requests).toHaveLength(1);
});

test('a cancel ends the prompt, skips Stop and leaves the hook running', async () => {
  const command = 'touch started; until [ -e go ] || [ ! -e started ]; do sleep 0.02; done';
  const agy = await withHooks(WRITE, { ...beforeTools({ command }), end: { Stop: [{ command: 'true' }] } });
  const reply = agy.prompt('go');
  await expect.poll(() => existsSync(join(agy.cwd, '.agents/started')), { timeout: 30_000 }).toBe(true);
  agy.cancel();
  expect((await reply).result?.stopReason).toBe('cancelled');
  put(agy.cwd, '.agents/go', '');
  expect(await agy.sim.until(({ type }) => type === 'hook')).toMatchObject({ event: 'PreToolUse', exitCode: 0 });
  expect(events(agy.sim)).toEqual(['PreToolUse']);
});

test('Stop can make the model go on, ten times at most', async () => {
  const agy = await withHooks([{ say: 'first' }], { h: { Stop: [decide('continue')] } });
  agy.sim.script({ rules: [{ when: 'because', steps: [{ say: 'more' }] }] });
  expect((await agy.answerTo('go')).match(/more/g)).toHaveLength(10);
});

test('SessionStart injects a message before the first prompt only', async () => {
  const command = `echo '{"injectSteps":[{"ephemeralMessage":"hello"}]}'`;
  const agy = await withHooks([], { h: { SessionStart: [{ command }] } });
  await agy.prompt('one');
  await agy.prompt('two');
  expect(agy.sim.prompts().map(({ injected }) => injected)).toEqual([['hello'], []]);
});

test("a subagent's call reaches the hook under its own id, and nothing names the parent", async () => {
  const hooks = { h: { PreToolUse: [{ matcher: 'search_web', hooks: [{ command: 'true' }] }] } };
  const agy = await withHooks([{ subagent: 'look', steps: [{ search: 'a' }] }], hooks);
  await agy.prompt('go');
  const [{ input = {} } = {}] = agy.sim.received('hook');
  expect(input).toMatchObject({ conversationId: agy.sim.received('subagent')[0]?.conversationId, lastUserInput: '' });
  expect(JSON.stringify(input)).not.toContain(agy.sessionId);
  expect(readFileSync(join(dirname(String(input.transcriptPath)), 'transcript.jsonl'), 'utf8')).toContain('search_web');
});
