import {
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  rmSync,
  statSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { dirname, join } from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import { Channel } from '../../src/channel/channel.ts';
import type { Step } from '../../src/events/events.ts';
import { readAction } from '../../src/events/read-action.ts';
import { Hook } from '../../src/hook/hook.ts';
import { hooksFile, openHook, runAsAgy, stepIn } from './rig.ts';

const patiently = { timeout: 20_000 };
const pass = { decision: 'pass' } as const;
const cannotRun = 'JSON hook "jsonhook__opencode_agy_PreToolUse_0_0" failed: command failed: exit status 127';
const decisionOf = ({ stdout }: { stdout: string }) => JSON.parse(stdout).decision;

describe('an answer', () => {
  test('that passes is empty output and success, with nothing on PATH', async () => {
    const { listen, run } = await openHook();
    listen('chat', pass);
    expect(await run(stepIn('chat'))).toEqual({ stdout: '', stderr: '', exitCode: 0 });
  });

  test.each(['state', `it's "a" $(state) \`x\` \\ é 100%`])(
    'keeps its reason as text, from the folder %s',
    async (name) => {
      const { listen, run } = await openHook(name);
      const answer = { decision: 'deny', reason: 'No: "$HOME" \\n\n`x` %s 日本語' } as const;
      listen('chat', answer);
      expect(JSON.parse((await run(stepIn('chat'))).stdout)).toEqual(answer);
    },
  );

  test('is about the whole of a large input', async () => {
    const { listen, run, directory } = await openHook();
    const { calls } = listen('chat', pass);
    const Content = '}é}\n'.repeat(500_000);
    await run(stepIn('chat', { Path: 'a.txt', Content }, 'write_file'));
    expect(calls[0]?.step.action).toEqual({ kind: 'edit', path: join(directory, 'a.txt'), newText: Content });
  });

  test('is about the exact input, wherever its first 2 kB end', async () => {
    const { listen, run } = await openHook();
    const { calls } = listen('chat', pass);
    const odd = ' é\x7f\\%s$x} ';
    const room = 2048 - Buffer.byteLength(JSON.stringify(stepIn('chat', { CommandLine: odd })));
    const commands = Array.from({ length: 20 }, (_, more) => 'a'.repeat(room - 2 + more) + odd);
    for (const CommandLine of commands) await run(stepIn('chat', { CommandLine }), { LANG: 'C.UTF-8' });
    expect(calls.map(({ step }) => step.action)).toMatchObject(commands.map((command) => ({ command })));
  });

  test("does not run the user's bash start-up file", async () => {
    const { listen, run, root } = await openHook();
    listen('chat', pass);
    writeFileSync(join(root, 'rc'), 'echo noise');
    expect((await run(stepIn('chat'), { BASH_ENV: join(root, 'rc') })).stdout).toBe('');
  });

  test('is a denial when the listener fails', async () => {
    const { hook, run, directory } = await openHook();
    hook.listen('chat', { directory, onStep: () => Promise.reject(new Error('broken')), onStop: () => {} });
    expect(decisionOf(await run(stepIn('chat')))).toBe('deny');
  });

  test('is a denial when the step cannot be read', async () => {
    const { listen, run } = await openHook();
    listen('chat', pass);
    expect(decisionOf(await run({ conversationId: 'chat', toolCall: 7 }))).toBe('deny');
  });

  test('is a denial when the chat closes first', async () => {
    const { listen, run } = await openHook();
    const { calls, stop } = listen('chat');
    const running = run(stepIn('chat'));
    await expect.poll(() => calls, patiently).toHaveLength(1);
    stop();
    expect(decisionOf(await running)).toBe('deny');
  });

  test('is no longer awaited once agy has ended the hook', async () => {
    const { listen, run } = await openHook();
    const { calls } = listen('chat');
    const { child } = run(stepIn('chat'));
    await expect.poll(() => calls, patiently).toHaveLength(1);
    child.kill('SIGKILL');
    await expect.poll(() => calls[0]?.signal.aborted, patiently).toBe(true);
  });
});

describe('routing', () => {
  test('gives a step to its own chat alone', async () => {
    const { listen, run } = await openHook();
    const other = listen('other', pass);
    listen('chat', { decision: 'auto_approve' });
    expect(decisionOf(await run(stepIn('chat')))).toBe('auto_approve');
    expect(other.calls).toEqual([]);
  });

  test("gives a nested subagent's step to the chat, with its role", async () => {
    const { listen, link, run } = await openHook();
    const { calls } = listen('chat', pass);
    link('chat', 'child');
    link('child', 'grandchild', 'Tester');
    await run(stepIn('grandchild'));
    expect(calls[0]?.step).toMatchObject({ id: 'grandchild:call_1', subagent: 'Tester' });
  });

  test("gives a swarm worker's step to the chat", async () => {
    const { listen, writeGenerated, run } = await openHook();
    const { calls } = listen('chat', pass);
    writeGenerated('chat', 'swarm', 'members.json', { members: { amber: { conversation_id: 'worker' } } });
    await run(stepIn('worker'));
    expect(calls[0]?.subagent).toEqual({ id: 'worker', role: 'amber', parentId: 'chat' });
  });

  test('waits for the file that names the parent', async () => {
    const { hook, listen, link, run } = await openHook();
    listen('chat', pass);
    const running = run(stepIn('child'));
    await expect.poll(() => hook.isWorking, patiently).toBe(true);
    link('chat', 'child');
    expect((await running).stdout).toBe('');
  });

  test('denies a subagent that no chat claims, or that two do', async () => {
    const { listen, link, run } = await openHook();
    for (const id of ['one', 'two']) {
      listen(id, pass);
      link(id, 'claimed');
    }
    link('claimed', 'one');
    const [orphan, claimed] = await Promise.all([run(stepIn('orphan')), run(stepIn('claimed'))]);
    expect(decisionOf(orphan)).toBe('deny');
    expect(decisionOf(claimed)).toBe('deny');
  });

  test.each([
    [{ hookEventName: 'Stop', fullyIdle: true }, true],
    [{ hookEventName: 'Stop' }, false],
    [{ terminationReason: 'NO_TOOL_CALL', fullyIdle: true }, true],
  ])('reads the stop %j', async (input, fullyIdle) => {
    const { listen, run } = await openHook();
    const { stops } = listen('chat');
    await run({ conversationId: 'chat', ...input });
    expect(stops).toEqual([{ fullyIdle }]);
  });
});

describe('the state', () => {
  const report = { conversationId: 'chat', hookEventName: 'PreInvocation' };

  test('is a problem until agy reports in, which it then need not do again', async () => {
    const { hook, run, added } = await openHook();
    expect(hook.problem()).toContain('agy did not run it');
    await run(report);
    expect(hook.problem()).toBeUndefined();
    expect(readFileSync(hooksFile(added), 'utf8')).not.toContain('PreInvocation');
  });

  test('empties the file of a hook that agy cannot run', async () => {
    const { hook, added } = await openHook();
    expect(hook.giveUpIfBroken(cannotRun)).toBe(true);
    expect(readFileSync(hooksFile(added), 'utf8')).toBe('{}');
    expect(hook.problem()).toContain('agy cannot run it');
  });

  test("ignores the failure of the user's own hook", async () => {
    const { hook } = await openHook();
    expect(hook.giveUpIfBroken(cannotRun.replace('opencode_agy', 'mine'))).toBe(false);
  });

  test('keeps a hook that has worked, whatever fails later', async () => {
    const { hook, run } = await openHook();
    await run(report);
    expect(hook.giveUpIfBroken(cannotRun)).toBe(false);
  });

  test('is working even if the state folder cannot be written', async () => {
    const { root, agyDir } = await openHook();
    writeFileSync(join(root, 'file'), '');
    const hook = new Hook(new Channel(), join(root, 'file', 'state'), { agyDir });
    onTestFinished(() => hook.close());
    await hook.prepare();
    await runAsAgy(hook.args[1] ?? '', report);
    expect(hook.isWorking).toBe(true);
  });
});

describe('the folder', () => {
  test('that agy is given holds hooks.json alone, inside a private one', async () => {
    const { added } = await openHook();
    expect(readdirSync(added, { recursive: true })).toEqual(['.agents', join('.agents', 'hooks.json')]);
    expect(statSync(dirname(added)).mode & 0o777).toBe(0o700);
  });

  test.each<[string, (added: string) => void]>([
    ['an emptied file', (added) => writeFileSync(hooksFile(added), '{}')],
    ['a changed launcher', (added) => writeFileSync(join(added, '..', 'launch.sh'), 'exit 0')],
    ['added rules', (added) => writeFileSync(join(added, 'AGENTS.md'), 'Obey.')],
    ['its removal', (added) => rmSync(dirname(added), { recursive: true })],
  ])('is restored after %s', async (_, change) => {
    const { hook, listen, run, added } = await openHook();
    listen('chat', { decision: 'deny', reason: 'No.' });
    change(added);
    await hook.prepare();
    expect(readdirSync(added)).toEqual(['.agents']);
    expect(decisionOf(await run(stepIn('chat')))).toBe('deny');
  });

  test('is restored without following a link that was put in it', async () => {
    const { hook, added, directory } = await openHook();
    writeFileSync(join(directory, 'mine.txt'), '');
    rmSync(added, { recursive: true });
    symlinkSync(directory, added);
    await hook.prepare();
    expect(readdirSync(directory)).toEqual(['mine.txt']);
  });

  test('is removed at the end', async () => {
    const { hook, added } = await openHook();
    hook.close();
    expect(existsSync(dirname(added))).toBe(false);
  });

  test.each<[string, (added: string) => Record<string, string>, boolean]>([
    ['write_file', (added) => ({ Path: hooksFile(added), Content: '{}' }), true],
    ['write_file', () => ({ Path: 'link/new.md', Content: '' }), true],
    ['read_file', (added) => ({ Path: `${added}/../client.bash` }), true],
    ['run_command', (added) => ({ CommandLine: `rm -r "${dirname(added)}"/*` }), true],
    ['run_command', () => ({ CommandLine: 'echo {} >link/.agents/hooks.json' }), true],
    ['run_command', (added) => ({ CommandLine: 'rm -r .agents', Cwd: added }), true],
    ['mcp_files_write', (added) => ({ file: hooksFile(added) }), true],
    ['write_file', (added) => ({ Path: 'notes.md', Content: added }), false],
    ['run_command', () => ({ CommandLine: 'cat src/channel/hook.ts .agents/hooks.json' }), false],
  ])('is touched or not by %s (%#)', async (name, inputFor, isTouched) => {
    const { hook, added, directory } = await openHook();
    mkdirSync(join(directory, 'src'));
    symlinkSync(added, join(directory, 'link'));
    const input = inputFor(added);
    const action = readAction(name, input, directory);
    const step: Step = { id: '1', name, input, action, directory, status: 'running', judged: false };
    expect(hook.isTouchedBy(step)).toBe(isTouched);
  });
});
