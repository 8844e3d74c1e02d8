import { execFileSync } from 'node:child_process';
import { expect, test } from 'vitest';
import { createSim } from '../src/index.ts';
import { AcpClient } from './acp-client.ts';
import { isRunning, put, scripted, tempDir } from './agy-process.ts';
import { runOnce } from './headless-client.ts';
import { stdioServer } from './mcp-servers.ts';

test('an agent that offers less refuses the rest', async () => {
  const sim = scripted([{ read: 'a' }], { lacks: ['resume', 'load', 'append', 'set_model', 'tool_names'] });
  const agy = await AcpClient.start(sim);
  expect(JSON.stringify(agy.lines[0])).not.toMatch(/resume|"load":|"loadSession":true|append/);
  const opened = await agy.open('session/new', { _meta: { antigravity: { systemPrompt: { append: 'Be brief.' } } } });
  expect(opened.result).not.toHaveProperty('models');
  for (const method of ['session/resume', 'session/load', 'session/set_model']) {
    expect((await agy.call(method)).error?.code, method).toBe(-32601);
  }
  await agy.prompt('go');
  expect(sim.prompts()[0]).not.toHaveProperty('systemAppend');
  expect(Object.keys(agy.updates('tool_call')[0] ?? {}).join()).toBe(
    'sessionUpdate,toolCallId,status,kind,title,locations',
  );
});

test.each(['freeze', 'die'] as const)('agy can %s on a prompt, having sent and stored nothing', async (fault) => {
  const sim = createSim({ promptFaults: ['ok', fault] });
  const agy = await AcpClient.withSession(sim);
  await agy.prompt('one');
  const seen = agy.stdout.length;
  void agy.prompt('lost');
  await sim.marked(fault);
  if (fault === 'freeze') agy.child.kill('SIGKILL');
  await agy.exited;
  expect(agy.stdout).toHaveLength(seen);

  const next = await AcpClient.start(sim);
  await next.open('session/resume', { sessionId: agy.sessionId });
  sim.script({ rules: [{ when: '', steps: [{ sayHistory: true }] }] });
  expect(await next.answerTo('two')).toBe('one');
});

test('each session under --process-per-session has a worker, until it is closed', async () => {
  const agy = await AcpClient.withSession(createSim({ workerMb: 100 }), ['--process-per-session']);
  const [, pid = 0, kilobytes = 0] =
    execFileSync('ps', ['-A', '-o', 'ppid=,pid=,rss='], { encoding: 'utf8' })
      .split('\n')
      .map((row) => row.trim().split(/ +/).map(Number))
      .find(([parent]) => parent === agy.child.pid) ?? [];
  expect(kilobytes).toBeGreaterThan(90 * 1024);
  await agy.call('session/close');
  await expect.poll(() => isRunning(pid), { timeout: 10_000 }).toBe(false);
});

test("with sharedMcp a session calls another's server, under its own id", async () => {
  const server = stdioServer('first', 'echo');
  const agy = await AcpClient.start(scripted([{ mcp: 'echo' }, { sayResult: true }], { asks: 'nothing' }));
  await agy.open('session/new', { mcpServers: [server.config] });
  await agy.open('session/new');
  expect(await agy.answerTo('go')).toBe('unknown tool: echo');
  agy.sim.script({ sharedMcp: true });
  expect(await agy.answerTo('go')).toBe('called');
  expect(server.heard().at(-1)).toMatchObject({
    params: { _meta: { 'antigravity.google/conversation_id': agy.sessionId } },
  });
});

test('a key can come with authenticate', async () => {
  const agy = await AcpClient.start(createSim({ signedOut: true }));
  expect((await agy.call('authenticate', { methodId: 'gemini-api-key' })).error?.code).toBe(-32602);
  await agy.call('authenticate', { methodId: 'gemini-api-key', _meta: { apiKey: 'key' } });
  await agy.open('session/new');
  await agy.prompt('go');
  expect(agy.sim.prompts()[0]?.auth).toBe('api-key');
});

test('GPT-OSS takes an image and does not see it', async () => {
  const agy = await AcpClient.withSession(createSim({ models: ['gpt-oss-120b-medium'] }));
  await agy.call('session/prompt', { prompt: [{ type: 'image', mimeType: 'image/png', data: 'iVBOR' }] });
  expect(agy.sim.prompts()[0]?.images).toEqual([]);
});

test('a disabled quota window looks untouched', async () => {
  const sim = createSim({ quota: { 'gemini-5h': { disabled: true } } });
  const { stdout } = await runOnce(sim, ['-p', '/usage', '--output-format', 'json']);
  expect(stdout[0]).toMatch(/"id":"gemini-5h"[^}]*"remaining_fraction":1[^}]*"disabled":true/);
});

test("a repository's skills follow agy's eleven commands", async () => {
  const cwd = tempDir();
  put(cwd, '.agents/skills/deploy/SKILL.md', '---\ndescription: Ship it.\n---');
  const agy = await AcpClient.withSession(createSim(), [], { cwd });
  const { params } = await agy.line((line) => line.params?.update?.availableCommands);
  expect(params?.update).toHaveProperty('availableCommands.11', { name: 'deploy', description: 'Ship it.' });
});

test('a folder that is added to headless agy without the project becomes its directory', async () => {
  const [sim, added] = [scripted([]), tempDir()];
  await runOnce(sim, ['-p', 'go', '--add-dir', added]);
  expect(sim.prompts()[0]?.cwd).toBe(added);
});
