import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { hosts, startOtherProvider, until } from './harness/index.ts';
import { flash, useServer } from './rig.ts';

const other = await startOtherProvider();
afterAll(() => other.close());

describe.each(hosts)("agy's own commands in $name", (host) => {
  const skill = '---\nname: release\ndescription: Cut a release\n---\nTag it.\n';
  const rig = useServer(host, () => ({ other, files: { '.agents/skills/release/SKILL.md': skill } }));

  async function menu(): Promise<{ name: string; description?: string }[]> {
    const { request } = rig.server;
    if (host.major === 1) return request('GET', '/command');
    return (await request<{ data: [] }>('GET', `/api/command?location[directory]=${rig.box.project}`)).data;
  }

  beforeAll(async () => {
    await (await rig.chat()).chat.send('hello');
    // OpenCode 1 reads its commands only when it starts.
    if (host.major === 1) await rig.server.restart();
    await until('the menu to have them', async () => (await menu()).some(({ name }) => name === 'agy:plan'), 20_000);
  });

  test("a project's skill is in the menu with its description", async () => {
    expect(await menu()).toContainEqual(expect.objectContaining({ name: 'agy:release', description: 'Cut a release' }));
  });

  test('one reaches agy as its own command, with the arguments as typed', async () => {
    const { chat } = await rig.chat();
    await chat.command('agy:plan', 'a cart !`touch quoted`');
    expect(rig.sim.received('command').at(-1)).toMatchObject({ name: 'plan', advertised: true });
    expect(rig.sim.received('command').at(-1)?.text).toContain('a cart !`touch quoted`');
    expect(rig.file('quoted')).toBeUndefined();
  });

  test('with another model selected it says what it needs, and calls no model', async () => {
    const { chat } = await rig.chat({ model: 'other/model' });
    // On OpenCode 1 it ends by throwing, and on OpenCode 2 its message waits in the inbox.
    await chat.command('agy:plan', 'a cart').catch(() => {});
    const shown = host.major === 1 ? chat.messages() : rig.server.request('GET', `/api/session/${chat.id}/inbox`);
    expect(JSON.stringify(await shown)).toContain('/agy:plan needs an Antigravity model');
    expect(other.requests).toEqual([]);
  });

  test('typed again on an agy model, it runs, and agy hears nothing of the refusal', async () => {
    const { chat, heard } = await rig.chat({ model: 'other/model' });
    await chat.command('agy:plan', 'a cart').catch(() => {});
    await chat.send('hello', { model: flash });
    await chat.command('agy:plan', 'a cart');
    expect(heard().map(({ text }) => text)).toEqual(['hello', '/plan a cart']);
  });

  test("agy hears the report of /agy-ask, and none of the plugin's other output", async () => {
    const { chat, heard } = await rig.chat();
    await chat.command('agy-status').catch(() => {});
    await chat.command('agy-ask', 'count the carts').catch(() => {});
    await chat.send('thanks');
    expect(heard().at(-1)?.text).toContain('echo: count the carts');
    expect(heard().at(-1)?.text).not.toMatch(/Breaker|is working on/);
  });

  test("one runs after the user's own !command, which agy hears too", async () => {
    const { chat } = await rig.chat();
    await chat.shell('echo by hand');
    await chat.command('agy:plan', 'a till');
    expect(rig.sim.received('command').at(-1)?.text).toMatch(/^\/plan a till.*by hand/s);
  });

  test('/agy:compact is answered, and the next message is heard in the same conversation', async () => {
    const { chat, heard } = await rig.chat();
    await chat.send('one');
    expect((await chat.command('agy:compact')).text).toContain('compacted');
    await chat.send('two');
    expect(heard().map(({ text }) => text)).toEqual(['one', 'two']);
  });
});
