import { mkdirSync, mkdtempSync, writeFileSync } from 'node:fs';
import { homedir, tmpdir } from 'node:os';
import { join } from 'node:path';
import { createSim } from '@opencode-agy/agy-sim';
import { expect, onTestFinished, test } from 'vitest';
import { allowAll } from '../../../chat/test/rig.ts';
import { screen } from '../../../chat/test/screen.ts';
import type { Host } from '../../src/host.ts';
import { openAdapter } from '../../src/plugin/open-adapter.ts';
import { openTools } from '../../src/tui/server/open-tool.ts';
import { serveTui } from '../../src/tui/server/serve-tui.ts';

function serve(options: object = {}) {
  const sim = createSim();
  const directory = mkdtempSync(join(homedir(), 'project-'));
  const messages: object[] = [];
  const host = { directory, worktree: directory, tellTui: (message: object) => messages.push(message) };
  const stateDir = mkdtempSync(join(tmpdir(), 'state-'));
  const adapter = openAdapter([{ binary: sim.binary, stateDir, ...options }], host as unknown as Host);
  const { onSignal, close } = serveTui(async () => adapter);
  onTestFinished(() => {
    close();
    return adapter.chats.engine.close();
  });
  return { sim, directory, adapter, messages, onSignal };
}

const conversation = { id: 'c1', account: 'default' };

test('makes one spare session however often a model is picked, and none with prewarm off', async () => {
  const on = serve();
  for (const modelId of ['default', 'gemini-3.8-flash', 'default']) await on.onSignal({ method: 'prewarm', modelId });
  expect(on.sim.received('request').filter(({ method }) => method === 'session/new')).toHaveLength(1);
  const off = serve({ prewarm: false });
  await off.onSignal({ method: 'prewarm', modelId: 'default' });
  expect(off.sim.starts()).toEqual([]);
});

test("lists this project's conversations before newer ones from elsewhere", async () => {
  const { onSignal } = serve();
  const logs = join(homedir(), '.gemini/antigravity-cli/brain/c2/.system_generated/logs');
  await onSignal({ method: 'link', sessionId: 's', conversation });
  mkdirSync(logs, { recursive: true });
  writeFileSync(join(logs, 'transcript.jsonl'), '{"step_index":0,"type":"USER_INPUT","content":"From a terminal"}\n');
  const answer = ((await onSignal({ method: 'browse' })) as { answer: { page: object[] } }).answer.page;
  expect(answer[0]).toMatchObject({ id: 'c1', inProject: true, saved: true });
  expect(answer).toContainEqual(expect.objectContaining({ title: 'From a terminal', inProject: false, saved: false }));
});

test('announces one change for each request to watch', async () => {
  const { onSignal, adapter, messages } = serve();
  await onSignal({ method: 'watch', modelId: 'default' });
  adapter.chats.engine.events.emit('change');
  adapter.chats.engine.events.emit('change');
  expect(messages).toEqual([{ type: 'changed' }]);
});

test('says when the selected model would not continue a linked conversation', async () => {
  const { onSignal } = serve({ accounts: { work: { auth: 'login' } } });
  const link = { method: 'link', sessionId: 's', conversation };
  expect(await onSignal({ ...link, modelId: 'work/default' })).toEqual({ answer: { otherAccount: 'work' } });
  expect(await onSignal({ ...link, modelId: 'default' })).toEqual({ answer: {} });
});

test('gives the sidebar the spending of the account that a fallback has used', async () => {
  process.env.WORK_KEY = 'the-key-of-work';
  const { onSignal, adapter, sim, directory } = serve({
    accounts: { work: { auth: 'api-key', apiKeyEnv: 'WORK_KEY', dailyBudgetUsd: 5 } },
    models: { 'gemini-3.8-flash': { cost: { input: 1, output: 1 } } },
    fallback: 'work/gemini-3.8-flash',
  });
  sim.script({ rules: [{ when: '', times: 1, steps: [{ fail: 'You have exhausted your quota on this model.' }] }] });
  const request = { id: 's', history: screen(['hello']), model: 'default', directory, policy: allowAll };
  const signal = new AbortController().signal;
  for await (const _ of adapter.chats.send({ ...request, mode: 'default', author: 'user', signal }));
  expect(await onSignal({ method: 'state', sessionId: 's', modelId: 'default' })).toMatchObject({
    answer: { account: 'default', otherSpending: expect.stringMatching(/^work · Today: ~\$0\.0\d+ of \$5\.00$/) },
  });
});

test('will not link a conversation that the next turn could not continue', async () => {
  const { onSignal, adapter } = serve({ tools: 'opencode' });
  const reply = await onSignal({ method: 'link', sessionId: 's', conversation });
  expect(reply).toEqual({ error: expect.stringContaining('began without the option "tools"') });
  expect(adapter.chats.bindings.read('s')).toEqual([]);
});

test.each([
  [{ method: 'toString' }, 'did not understand'],
  [{ method: 'handOver', conversation: { ...conversation, id: '--help' } }, 'did not understand'],
  [{ method: 'handOver', conversation: { ...conversation, account: 'gone' } }, 'no agy account "gone"'],
  [{ method: 'handOver', conversation: { ...conversation, account: 'keyless' } }, 'has no API key'],
  [{ method: 'handOver', conversation: { ...conversation, directory: '/no/such/folder' } }, 'folder is gone'],
])('refuses %j', async (signal, error) => {
  const { onSignal } = serve({ accounts: { keyless: { auth: 'api-key' } } });
  expect(await onSignal(signal)).toEqual({ error: expect.stringContaining(error) });
});

test('the tool returns the command when the TUI has nowhere to open it', async () => {
  const { onSignal, adapter, sim, directory, messages } = serve();
  const run = () => openTools[0]?.run(adapter, {}, { sessionId: 's' } as never);
  expect(await run()).toContain('no agy conversation yet');
  await onSignal({ method: 'link', sessionId: 's', conversation });
  const result = run();
  await expect.poll(() => messages).toContainEqual({ type: 'open', sessionId: 's' });
  await onSignal({ method: 'opening', sessionId: 's' });
  expect(await result).toContain(`The user can run:\ncd ${directory} && ${sim.binary} --conversation c1`);
});
