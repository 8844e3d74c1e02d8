// What becomes of a card when its host ends.
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import { hosts, startOtherProvider, until, v2 } from './harness/index.ts';
import { flash, rigFor } from './rig.ts';

async function otherProvider() {
  const other = await startOtherProvider();
  onTestFinished(other.close);
  return other;
}

describe.each(hosts)('in $name', (host) => {
  test('the cards of an `opencode run` are valid without the plugin', async () => {
    const other = await otherProvider();
    const rules = [{ when: 'go', steps: [{ run: 'echo $((6 * 7))' }, { say: 'Done.' }] }];
    const { box } = await rigFor(host, { other, scenario: { rules } });
    await box.prompt('go', { model: flash });
    box.configure({ plugin: false });
    const { stdout, stderr } = await box.prompt('next', { model: 'other/model', args: ['--continue'] });
    expect(stdout, stderr).toContain('other: next');
    expect(other.requests.at(-1)?.messages).toContainEqual({ role: 'tool', text: '42' });
  });
});

describe('OpenCode 2 does not run the command of an open card', () => {
  async function withOpenCard() {
    const other = await otherProvider();
    // agy never gets past the gate, so only the host could make the file.
    const steps = [{ run: 'touch ran', during: [{ gate: 'never' }] }];
    const { box } = await rigFor(v2, { other, scenario: { rules: [{ when: 'make it', steps, times: 1 }] } });
    const server = await box.serve();
    const chat = await server.newChat({ model: flash });
    void chat.send('make it');
    const cards = async () => (await chat.messages()).flatMap(({ tools }) => tools);
    await until('the card', async () => (await cards())[0]?.status === 'running');
    const hasRun = () => existsSync(join(box.project, 'ran'));
    return { box, server, chat, hasRun };
  }

  test.each([
    ['with', {}],
    ['without', { plugin: false }],
  ] as const)('when it is killed, and starts again %s the plugin', async (_, changes) => {
    const { box, server, chat, hasRun } = await withOpenCard();
    box.configure(changes);
    await server.restart('SIGKILL');
    await chat.idle();
    expect(await chat.send('next', { model: 'other/model' })).toMatchObject({ error: undefined, text: 'other: next' });
    expect(hasRun()).toBe(false);
  });

  test('when the plugin is removed under it', async () => {
    const { box, server, chat, hasRun } = await withOpenCard();
    box.configure({ plugin: false });
    await until('the plugin to go', async () => !(await server.models()).some(({ id }) => id === flash));
    await chat.stop();
    expect(await chat.send('next', { model: 'other/model' })).toMatchObject({ error: undefined, text: 'other: next' });
    expect(hasRun()).toBe(false);
  });
});
