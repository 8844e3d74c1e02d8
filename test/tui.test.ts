import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { hasTmux, hosts, type Tui, until } from './harness/index.ts';
import { flash, openRig } from './rig.ts';
import { userOf } from './tui-user.ts';

// The suite is one sitting in one TUI, so its tests build on each other.
describe.skipIf(!hasTmux).each(hosts)('the TUI of $name', (host) => {
  let rig: Awaited<ReturnType<typeof openRig>>;
  let tui: Tui;
  let user: ReturnType<typeof userOf>;
  const id = () => rig.sim.prompts()[0]?.conversationId ?? '';
  const requests = (method: string) => rig.sim.received('request').filter((request) => request.method === method);

  beforeAll(async () => {
    rig = await openRig(host, { config: { model: flash } });
    tui = await rig.box.tui({ width: 150, height: 44 });
    user = userOf(tui);
  });
  afterAll(() => rig.close());

  test('has a session ready before Enter, uses it, and shows the turn in the sidebar', async () => {
    await until('a spare session', () => requests('session/new').length > 0);
    await user.send('first words');
    expect(await tui.see(/\d+% from cache/)).toMatch(/default account · warm[\s\S]*\d+m?s to first text/);
    expect(requests('session/new')).toHaveLength(1);
    expect(rig.sim.starts('acp')).toHaveLength(1);
  });

  // OpenCode 1 reads its commands only when it starts.
  test.runIf(host.major === 2)("has agy's commands in the menu after the first turn in a project", async () => {
    await tui.type('/agy:grill');
    expect(await tui.see('/agy:grill-me')).toContain('Interview me');
    await tui.keys('C-c');
    await user.gone('/agy:grill');
  });

  test.each(['M-a', 'C-M-a', '/agy-open', '/agy', '/agy:open', 'palette'])('opens with %s', async (way) => {
    if (way === 'palette') {
      await tui.keys('C-p');
      await tui.see('Commands');
      await user.pick('agy session');
    } else if (way.startsWith('/')) {
      await tui.type(way);
      await tui.see(/\/agy\S* +(agy session|Same as)/);
      await tui.keys('Enter');
    } else await tui.keys(way);
    expect(await tui.see(`Conversation ${id()}`)).toMatch(/agy · gemini-3.8-flash\S* · default account · warm/);
    await user.leave('Conversation ');
  });
});
