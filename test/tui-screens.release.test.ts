import { describe, expect, onTestFinished, test } from 'vitest';
import { hasTmux, hosts } from './harness/index.ts';
import { flash, openRig } from './rig.ts';
import { userOf } from './tui-user.ts';

describe.skipIf(!hasTmux).each(hosts)('the TUI of $name', (host) => {
  test.each([56, 60])('breaks no date, id or title in a terminal of %i columns', async (width) => {
    const rig = await openRig(host, { config: { model: flash } });
    onTestFinished(rig.close);
    const tui = await rig.box.tui({ width, height: 44 });
    const user = userOf(tui);
    await tui.see('Flash');
    await user.send('hello');
    await tui.see('echo: hello');
    await user.gone('interrupt');
    const id = rig.sim.prompts()[0]?.conversationId ?? '';
    await tui.keys('M-a');
    expect(await tui.see('Transcript')).toContain(id);
    expect(await tui.screen()).toMatch(/agy · .* esc\b/);
    await user.pick('Usage');
    await tui.see(/\d{4}-\d\d-\d\d/);
    expect(await tui.screen()).not.toMatch(/\d- *\n/);
    await user.back('Transcript');
    await user.pick('resume command');
    await tui.see('Sent to the clipboard');
    await tui.see(id);
  });

  test("shows a key's cost in the sidebar and under Stats", async () => {
    const usage = { input: 40_000, cached: 0, output: 1000, thinking: 0 };
    const rig = await openRig(host, {
      env: { WORK_KEY: 'made-up-key' },
      options: { accounts: { work: { auth: 'api-key', apiKeyEnv: 'WORK_KEY', dailyBudgetUsd: 5 } } },
      scenario: { rules: [{ when: '', steps: [{ usage }, { say: 'done' }] }] },
      config: { model: 'agy/work/gemini-3.8-flash' },
    });
    onTestFinished(rig.close);
    const tui = await rig.box.tui({ width: 150, height: 44 });
    const user = userOf(tui);
    await tui.see('Antigravity');
    await user.send('hello');
    expect(await tui.see('Today: ~$0.034 of $5.00')).toContain('Last turn: ~$0.034');
    await user.act('Stats');
    await tui.see('$0.034 (an estimate)');
  });
});
