import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { createSim } from '../src/index.ts';
import { AcpClient } from './acp-client.ts';

test('the rule that occurs last wins, and `times` counts across processes', async () => {
  const sim = createSim({
    rules: [
      { when: 'new', steps: [{ say: 'once' }], times: 1 },
      { when: 'old', steps: [{ say: 'history' }] },
    ],
  });
  const [first, second] = await Promise.all([AcpClient.withSession(sim), AcpClient.withSession(sim)]);
  expect(await first.answerTo('old, then new')).toBe('once');
  expect(await second.answerTo('old, then new')).toBe('history');
  expect(await second.answerTo('one\ntwo\n')).toBe('echo: two');
  sim.script({ rules: [{ when: '', steps: [{ say: 'fallback' }] }] });
  expect(await first.answerTo('anything')).toBe('fallback');
});

test('tools act in the session folder, and only when allowed', async () => {
  const steps = [{ write: 'a.txt', content: 'x' }, { edit: 'a.txt', from: 'x', to: 'y' }, { run: 'cat a.txt' }];
  const sim = createSim({ rules: [{ when: '', steps: [...steps, { sayResult: true }] }] });
  const [allowing, denying] = await Promise.all([AcpClient.withSession(sim), AcpClient.withSession(sim)]);
  allowing.permit('allow');
  denying.permit('deny');
  expect(await allowing.answerTo('go')).toMatch(/code 0\.\n\nCommand output:\ny$/);
  expect(readFileSync(join(allowing.cwd, 'a.txt'), 'utf8')).toBe('y');
  expect(await denying.answerTo('go')).toBe('');
  expect(existsSync(join(denying.cwd, 'a.txt'))).toBe(false);
});

test('a resume forgets the settings, and an open session misses another writer', async () => {
  const sim = createSim({ rules: [{ when: 'recall', steps: [{ sayHistory: true }] }] });
  const [first, second] = await Promise.all([AcpClient.start(sim), AcpClient.start(sim)]);
  await first.open('session/new', { _meta: { antigravity: { systemPrompt: { append: 'Be brief.' } } } });
  await first.call('session/set_model', { modelId: 'gemini-3.8-flash-low' });
  await first.call('session/set_mode', { modeId: 'plan' });
  await first.prompt('one');
  await second.open('session/resume', { sessionId: first.sessionId });
  await second.prompt('two');

  expect(sim.prompts().map(({ model, mode, systemAppend }) => [model, mode, systemAppend])).toEqual([
    ['gemini-3.8-flash-low', 'plan', 'Be brief.'],
    ['gemini-4-neon-high', 'default', undefined],
  ]);
  expect(await first.answerTo('recall')).toBe('one');
  await first.call('session/close');
  await first.open('session/resume');
  expect(await first.answerTo('recall')).toBe('one\ntwo\nrecall');
});

test('commands never reach the model, and /compact shrinks the context', async () => {
  const sim = createSim({ rules: [{ when: 'grow', steps: [{ context: 200_000 }, { say: 'ok' }] }] });
  const agy = await AcpClient.withSession(sim);
  await agy.prompt('grow');
  expect(agy.updates('usage_update').at(-1)?.used).toBe(200_001);
  await agy.prompt('/compact');
  await agy.prompt('/etc is a folder');
  expect(sim.received('command').map(({ name }) => name)).toEqual(['compact', 'etc']);
  expect(sim.prompts()).toHaveLength(1);
  await agy.prompt('hello');
  expect(agy.updates('usage_update').at(-1)?.used).toBeLessThan(10_000);
});

test('a long message loses its tail', async () => {
  const agy = await AcpClient.withSession(createSim());
  expect(await agy.answerTo(`${'語'.repeat(64_000)}question`)).toBe('echo: <truncated 8 bytes>');
});

test('a cancel gets through a flood of chunks', async () => {
  const agy = await AcpClient.withSession(createSim({ rules: [{ when: '', steps: [{ say: 'x', repeat: 1e9 }] }] }));
  const reply = agy.prompt('go');
  await agy.line(({ params }) => params?.update?.content);
  agy.cancel();
  expect((await reply).result?.stopReason).toBe('cancelled');
});
