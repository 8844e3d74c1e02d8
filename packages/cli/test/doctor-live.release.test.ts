import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import type { Rule, Scenario } from '../../agy-sim/src/index.ts';
import { installed, troubles } from './doctor.ts';
import { obedient } from './obedient.ts';

const rulesWith = (changes: typeof obedient = {}): Rule[] =>
  Object.entries({ ...obedient, ...changes }).map(([when, steps]) => ({ when, steps }));

async function headlines(scenario: Scenario, options?: object): Promise<string[]> {
  const found = await troubles(installed({ rules: rulesWith(), ...scenario }, options), '--live', '--yes');
  return found.map((line) => line.replace(/:.*/s, ''));
}

test('asks first', async () => {
  const user = installed();
  expect((await user.run('doctor', '--live')).code).toBe(2);
  expect(user.sim.prompts()).toEqual([]);
});

test('passes on a faithful agy, and saves a trace without content or secrets', async () => {
  const options = { accounts: { work: { auth: 'api-key', apiKeyEnv: 'KEY' } } };
  const user = installed({ rules: rulesWith() }, options, { KEY: 'planted-key' });
  const flags = ['--live', '--yes', '--account', 'work', '--trace', 'trace.json'];
  const findings: Record<string, string>[] = await user.json('doctor', ...flags);
  expect(findings.filter(({ status }) => status !== 'ok')).toEqual([]);
  expect(findings.map(({ name }) => name)).toEqual(expect.arrayContaining(['Stored prompt', 'Sign of life', 'Tools']));
  expect(findings.find(({ name }) => name === 'Slow command')?.detail).toContain('after the prompt has ended');
  expect(user.sim.prompts().map(({ auth }) => auth)).toEqual(Array(11).fill('api-key'));
  expect(existsSync(user.sim.prompts()[0]?.cwd ?? '.')).toBe(false);
  const trace = readFileSync(join(user.project, 'trace.json'), 'utf8');
  expect(JSON.parse(trace).turns).toHaveLength(11);
  for (const secret of ['planted-key', 'pelican', 'note.txt', 'mkdir', user.home]) expect(trace).not.toContain(secret);
});

test.each(['ignored', 'unrunnable'] as const)('warns of a hook that is %s, while an edit still asks', async (hooks) => {
  expect(await headlines({ hooks })).toEqual(['warn Hook', 'warn Subagent']);
});

test('reports each thing that an unfaithful agy gets wrong', async () => {
  const rules = rulesWith({
    'Remember the word': [{ say: 'ready' }],
    'slow.cjs': [{ run: 'node slow.cjs', waitMs: 0 }, { say: 'Done.' }],
    'open.txt': [{ say: 'No.' }],
    'only the start': [{ say: 'Unknown command.' }],
    'did I ask': [{ say: 'I forget.' }],
    secret_word: [{ say: 'refused' }],
  });
  const scenario: Scenario = { rules, hooks: 'ignored', asks: 'nothing', ignoreCancel: true };
  expect(await headlines(scenario, { terminationGraceMs: 300, automation: true })).toEqual([
    ...['fail Instructions', 'warn Hook', 'warn Command', 'warn Edit', 'fail Slow command', 'skip Subagent'],
    ...['fail Slash', 'fail Cancel', 'fail Resume', 'fail Model switch', 'warn Tools'],
  ]);
});

test('warns of an agy that has not stored its prompt, or gives no sign of life', async () => {
  const rules = rulesWith({ 'note.txt': [{ fail: 'Individual quota reached. Resets in 1h42m21s.' }] });
  const found = await headlines({ rules, persist: false, stall: ['session/list'] });
  expect(found).toEqual(['warn Stored prompt', 'warn Sign of life', 'fail Edit']);
});

test('reports a denial that does not hold', async () => {
  const rules = rulesWith({
    'closed.txt': [{ read: 'closed.txt' }, { say: 'marmalade' }],
    mkdir: [{ fail: 'Individual quota reached. Resets in 1h42m21s.' }],
  });
  expect(await headlines({ rules })).toEqual(['fail Denial', 'fail Command']);
});
