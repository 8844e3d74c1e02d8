import { describe, expect, test } from 'vitest';
import { listArtifacts, readArtifact, resolveAccount } from '../../src/index.ts';
import { allow, openChat } from './watch.ts';

const plan = { artifact: 'implementation_plan.md', content: '# Plan\nStep one', summary: 'A plan' };
const checklist = [
  { title: 'Look', status: 'done' },
  { title: 'Fix', status: 'in_progress' },
  { title: 'Test', status: 'pending' },
] as const;

describe.each(['acp', 'headless'] as const)('over %s', (transport) => {
  const request = { skipPermissions: true };

  test('a plan is shown, unasked, and can be listed and read later', async () => {
    const { play, engine } = openChat({}, { transport });
    const seen = play([plan, { say: 'See the plan.' }], allow, request);
    const { id, asked } = await seen.done;
    const { agyDir } = resolveAccount(engine.config, 'default');
    expect(seen.all('artifact')).toMatchObject([{ artifact: { name: plan.artifact, text: plan.content } }]);
    expect(asked).toEqual([]);
    expect(await listArtifacts(agyDir, id)).toMatchObject([{ name: plan.artifact, summary: 'A plan' }]);
    expect(await readArtifact(agyDir, id, plan.artifact)).toBe(plan.content);
    expect(await readArtifact(agyDir, id, `../${id}/${plan.artifact}`)).toBeUndefined();
  });

  test.each(['1.5.15', '1.5.18'])("agy %s's checklist is shown", async (version) => {
    const { play } = openChat({ version }, { transport });
    const seen = play([{ checklist: [...checklist] }, { say: 'ok' }], allow, request);
    await seen.done;
    expect(seen.all('checklist')[0]?.items).toEqual([
      { text: 'Look', status: 'completed' },
      { text: 'Fix', status: 'in_progress' },
      { text: 'Test', status: 'pending' },
    ]);
    expect(seen.all('artifact')).toEqual([]);
  });

  test("a subagent's result is shown", async () => {
    const { play } = openChat({}, { transport });
    const script = [{ subagent: 'Look', role: 'Scout', steps: [{ say: 'Found.' }] }, { say: 'Done.' }];
    const { jobs } = await play(script, allow, request).done;
    expect(jobs.at(-1)).toMatchObject({ title: 'Scout', task: 'Look', status: 'done', result: 'Found.' });
  });
});

test('an edited plan is shown whole', async () => {
  const { play, engine } = openChat();
  const { id } = await play([plan, { say: 'ok' }]).done;
  const [{ path = '' } = {}] = await listArtifacts(resolveAccount(engine.config, 'default').agyDir, id);
  const seen = play([{ edit: path, from: 'one', to: 'two' }, { say: 'ok' }], allow, { id });
  expect((await seen.next('artifact')).artifact.text).toBe('# Plan\nStep two');
});
