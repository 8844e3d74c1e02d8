import { mkdirSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { createSim } from '../src/index.ts';
import { AcpClient } from './acp-client.ts';
import { AgyProcess, isRunning, scripted, tempDir } from './agy-process.ts';
import { resume, runOnce, runStream, STREAM, startStream } from './headless-client.ts';

test.each<[string, string[], number, string]>([
  ['1.5.18', ['acp', '--model', 'x'], 2, 'flags provided but not defined: -model'],
  ['1.5.18', ['--gemini-dir=/x', '-p', 'hi'], 2, 'flags provided but not defined: -gemini-dir'],
  ['1.5.18', [...STREAM, '--model', 'gemini-3.8-flash-low', '--effort', 'high'], 1, 'conflicts with --effort'],
  ['1.4.10', ['acp'], 2, 'Usage of agy:'],
  ['1.1.14', STREAM, 2, 'flags provided but not defined: -input-format'],
])('%s refuses %j', async (version, args, code, message) => {
  const agy = await runOnce(createSim({ version }), args);
  expect(agy.code).toEqual(code);
  expect(agy.stderr).toEqual(expect.stringContaining(message));
});

test('bad ACP requests get the errors that agy gives', async () => {
  const agy = await AcpClient.withSession(createSim());
  const replies = await Promise.all([
    agy.call('session/set_model', { modelId: 'x' }),
    agy.call('session/prompt', { sessionId: 'x' }),
    agy.call('session/resume', { sessionId: 'x', cwd: agy.cwd }),
    agy.call('authenticate', { methodId: 'x' }),
  ]);
  expect(replies.map(({ error }) => error)).toEqual([
    { code: -32602, message: 'Unknown model ID: x' },
    { code: -32602, message: 'Session not found' },
    { code: -32603, message: 'Failed to read session x; retry, or load it with session/load' },
    { code: -32602, message: 'Unsupported auth method: "x"' },
  ]);
});

test('start faults strike one start each, and spare --version', async () => {
  const sim = createSim({ startFaults: ['exit', 'network'] });
  expect((await runOnce(sim, ['--version'])).code).toBe(0);
  expect((await runOnce(sim, ['acp'])).code).toBe(1);
  expect(await runOnce(sim, ['acp'])).toMatchObject({ code: 1, stdout: [], stderr: expect.stringContaining('EOF') });
  expect((await runOnce(sim, ['acp'])).code).toBe(0);
});

test.each(['end of input', 'SIGTERM'])('%s ends agy and the command that it waits for', async (reason) => {
  const sim = scripted([{ run: 'sleep 60', waitMs: 60_000 }], { asks: 'nothing' });
  const agy = await AcpClient.withSession(sim);
  void agy.prompt('go');
  await sim.until(({ type }) => type === 'spawn');
  const group = -(sim.received('spawn')[0]?.commandPid ?? Number.NaN);
  expect(process.kill(group, 0)).toBe(true);
  if (reason === 'SIGTERM') agy.child.kill('SIGTERM');
  else agy.child.stdin.end();
  expect(await agy.exited).toBe(0);
  expect(sim.received('exit')).toMatchObject([{ reason }]);
  await expect.poll(() => isRunning(-group), { timeout: 10_000 }).toBe(false);
});

test('later steps ask for permission after the turn', async () => {
  const agy = await AcpClient.withSession(scripted([{ say: 'a' }, { later: [{ run: 'true' }] }]));
  const { id } = await agy.prompt('go');
  await agy.line(({ method }) => method === 'session/request_permission');
  expect(agy.lines.findIndex((line) => line.id === id)).toBeLessThan(agy.lines.findIndex((line) => line.id === '1'));
});

test('a private folder loses a login, unless that is in the keyring', async () => {
  const sim = createSim();
  const agy = await AcpClient.start(sim, ['--gemini-dir', tempDir()], { env: { GEMINI_API_KEY: 'key' } });
  expect((await agy.open('session/new')).error?.code).toBe(-32000);
  sim.script({ keyring: 'survives' });
  expect((await agy.open('session/new')).result).toHaveProperty('_meta.antigravity.tier.name', 'Google AI Pro');
  expect((await agy.call('authenticate', { methodId: 'gemini-api-key' })).result).toEqual({});
  sim.script({ keyring: 'wins' });
  expect((await agy.open('session/new')).result).toHaveProperty('_meta.antigravity.tier');
});

test('signed out, /usage opens a browser, and --login signs in', async () => {
  const sim = createSim({ signedOut: true });
  new AgyProcess(sim, ['-p', '/usage']);
  await sim.until(({ type }) => type === 'browser');
  const login = new AgyProcess(sim, ['acp', '--login']);
  login.child.stdin.write('code\n');
  await login.exited;
  expect((await runOnce(sim, ['models'])).code).toBe(0);
});

test('a minimal agent has no shell, and a broken file falls back in silence', async () => {
  const sim = scripted([{ run: 'echo ran' }, { sayResult: true }], { asks: 'nothing' });
  const cwd = tempDir();
  const file = join(cwd, '.agents/agents/host/agent.md');
  mkdirSync(join(file, '..'), { recursive: true });
  writeFileSync(file, '---\nname: host\nmainAgent: true\ntools: []\n---\nBe brief.');
  const agy = await AcpClient.withSession(sim, ['--agent', 'host'], { cwd });
  expect(await agy.answerTo('go')).toBe('unknown tool: run_command');
  writeFileSync(file, 'name: host');
  await agy.open('session/new');
  expect(await agy.answerTo('go')).toContain('ran');
  expect(sim.prompts().map(({ agent }) => agent)).toEqual(['host', undefined]);
});

test('damaged deltas leave the response intact, also a byte at a time', async () => {
  const { lines } = await runStream(scripted([{ damaged: 'a語b' }], { bytewise: true }), ['go']);
  expect(lines.flatMap(({ step_update }) => step_update?.text_delta ?? [])).toEqual(['a\uFFFD\uFFFD', '\uFFFDb', '\n']);
  expect(lines.at(-1)?.result?.response).toBe('a語b\n');
});

test('a command left ACTIVE, and a death at the next line', async () => {
  const sim = scripted([{ tool: 'run_command', unfinished: true }, { say: 'done' }, { crashOnInput: 1 }]);
  const agy = await runStream(sim, ['one', 'two']);
  const toolStates = agy.lines.flatMap(({ step_update: step }) => (step?.step_type === 'tool' ? step.state : []));
  expect(toolStates).toEqual(['ACTIVE']);
  expect(agy.code).toEqual(1);
  expect(agy.stderr).toEqual('');
  expect(sim.prompts().length).toEqual(1);
});

test('a signal while idle gives an extra result', async () => {
  const agy = startStream(createSim(), ['go']);
  await agy.line(({ result }) => result);
  agy.child.kill('SIGTERM');
  expect(await agy.exited).toBe(1);
  expect(agy.lines.at(-1)?.result?.error).toBe('stream input cancelled: context canceled');
});

test('the interactive mode adds to a conversation', async () => {
  const sim = createSim({ rules: [{ when: 'recall', steps: [{ sayHistory: true }] }] });
  const conversation = resume(await runStream(sim, ['one']));
  const terminal = new AgyProcess(sim, conversation);
  terminal.child.stdin.write('two\n/exit\n');
  await terminal.exited;
  expect(terminal.stdout).toContain(`Conversation: ${conversation[1]}`);
  expect((await runOnce(sim, ['-p', 'recall', ...conversation])).stdout).toEqual(['one', 'two']);
});

test('an upgrade replaces the file', async () => {
  const sim = createSim();
  const before = statSync(sim.binary).ino;
  sim.upgrade({ version: '1.6.0' });
  expect(statSync(sim.binary).ino).not.toBe(before);
  expect((await runOnce(sim, ['--version'])).stdout).toEqual(['1.6.0']);
});
