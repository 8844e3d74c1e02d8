import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { hosts, isAlive, until } from './harness/index.ts';
import { flash, readable, rigFor } from './rig.ts';

describe.each(hosts)('in $name', (host) => {
  test('each kind of bad input gives one message, with the cause and the next step', async () => {
    const files = { 'typo/opencode.json': JSON.stringify({ provider: { agy: { options: { toolcards: 'all' } } } }) };
    const config = { model: flash, small_model: 'agy/gemini-9' };
    const { box, sim } = await rigFor(host, { scenario: { signedOut: true }, files, config });
    const server = await box.serve();
    const failureOf = async (chatOptions: Parameters<typeof server.newChat>[0]) => {
      const chat = await server.newChat({ model: flash, ...chatOptions });
      const { error } = await chat.send('hello');
      expect(await chat.messages()).toHaveLength(2);
      return readable(error);
    };
    expect(await failureOf({ directory: join(box.project, 'typo') })).toMatch(
      /"toolcards" is not an option\. Did you mean "toolCards"\?/,
    );
    expect(await failureOf({})).toMatch(/not signed in.*Run `agy`/);
    sim.script({ signedOut: false });
    expect(await failureOf({ model: 'agy/gemini-9' })).toMatch(/no model "gemini-9".*Pick one of: .*gemini-3\.8-flash/);
    sim.upgrade({ version: '1.4.10' });
    expect(await failureOf({})).toMatch(/1\.4\.10 is too old.*agy update/);
    rmSync(sim.binary);
    expect(await failureOf({})).toMatch(/agy was not found.*Correct it/);
    expect(sim.prompts()).toEqual([]);
  });

  test('`opencode run` exits non-zero on a failure, which is sent once', async () => {
    const rules = [
      { when: '', steps: [{ fail: 'RESOURCE_EXHAUSTED (code 429): Resource has been exhausted (e.g. check quota).' }] },
    ];
    const { box, sim } = await rigFor(host, { scenario: { plan: 'personal', rules } });
    const { exitCode, stdout, stderr } = await box.prompt('hello', { model: flash });
    expect(exitCode).toEqual(1);
    expect(sim.prompts().length).toEqual(1);
    expect(readable(stdout + stderr)).toContain('Google is throttling this account');
    if (host.major === 1) expect(stderr).toContain('personal plan (Google AI Pro)');
    await until('agy to end', () => !sim.starts('acp').some(({ pid }) => isAlive(pid)));
  });

  test('a first `opencode run` takes its model and variant while agy has yet to list any', async () => {
    const rules = [{ when: '', steps: [{ mark: 'asked' }, { gate: 'answer' }, { say: 'Hello.' }] }];
    const { box, sim } = await rigFor(host, { scenario: { rules, startFaults: [{ fault: 'hang', on: 'models' }] } });
    const run = box.prompt('hello', { model: flash, variant: 'low' });
    await Promise.race([sim.marked('asked'), run]);
    expect(sim.prompts(), run.output()).toMatchObject([{ model: 'gemini-3.8-flash-low' }]);
    expect(sim.starts('models').map(({ pid }) => isAlive(pid))).toEqual([true]);
    sim.open('answer');
    expect(await run).toMatchObject({ exitCode: 0, stdout: expect.stringContaining('Hello.') });
  });
});
