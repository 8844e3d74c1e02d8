import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { hasTmux, hosts, type OtherProvider, startOtherProvider, type Tui, until } from './harness/index.ts';
import { pack } from './harness/pack.ts';
import { openRig } from './rig.ts';

import { closePane, tmuxOf, userOf } from './tui-user.ts';

type Rig = Awaited<ReturnType<typeof openRig>>;

const longAnswer = Array.from({ length: 90 }, (_, line) => `row ${line + 1}.`).join('\n\n');

// The suite is one sitting in one TUI, so its tests build on each other.
describe.skipIf(!hasTmux).each(hosts)('the TUI of $name at 80×24, from a tarball, on an API key', (host) => {
  const key = 'planted-key-4f1c';
  let rig: Rig;
  let other: OtherProvider;
  let tui: Tui;
  let user: ReturnType<typeof userOf>;
  let folder: string;

  beforeAll(async () => {
    other = await startOtherProvider();
    folder = mkdtempSync(join(tmpdir(), 'agy-tarball-'));
    rig = await openRig(host, {
      other,
      plugin: `opencode-agy-provider@file:${pack(folder)}`,
      scenario: { rules: [{ when: 'at length', steps: [{ say: longAnswer }] }] },
      options: { accounts: { work: { auth: 'api-key', apiKeyEnv: 'WORK_KEY' } }, routes: { '*': 'work' } },
      config: { model: 'other/model' },
      env: { WORK_KEY: key },
    });
    tui = await rig.box.tui({ width: 80, height: 24 });
    user = userOf(tui);
  });
  afterAll(async () => {
    await rig.close();
    await other.close();
    rmSync(folder, { recursive: true });
  });

  test('offers to browse on the home screen, and starts agy only when its model is picked', async () => {
    await user.act('Browse', 'No chat is open');
    await tui.see('agy has no conversations yet');
    await user.back('No chat is open');
    await user.leave('No chat is open');
    expect(rig.sim.starts('acp')).toEqual([]);
    await user.chooseModel("agy's default");
    await rig.sim.until((record) => record.type === 'request' && record.method === 'session/new');
  });

  test('pages through a long answer in the transcript', async () => {
    await user.send('at length');
    await tui.see('row 90.');
    await user.gone('esc interrupt');
    await user.act('Transcript');
    expect(await tui.see('You: at length')).toContain('agy: row 1. row 2.');
    await tui.keys('Enter');
    // A page has its height only from its second frame on.
    await tui.see(/Answer +esc\s+row 1\.\W+row 2\.\W+row 3\./);
    await tui.keys('NPage');
    await tui.see(/Answer +esc\s+(▀|▄|█)?\s*row [2-9]\./);
    await user.back('You: at length');
    await user.back('Conversation ');
    await user.leave('Conversation ');
  });

  test("gives the split the account's folder and key, and never shows the key", async () => {
    await user.act('resume command');
    expect(await tui.see('GEMINI_API_KEY="$WORK_KEY"')).not.toContain(key);
    await user.leave('Sent to the clipboard');
    await user.act('tmux split');
    await tui.see('agy simulator');
    const [start] = rig.sim.starts('interactive');
    expect(start?.argv[0]).toMatch(/^--gemini_dir=.*accounts\/work\//);
    expect(start?.env.GEMINI_API_KEY).toBe(key);
    expect(start?.env.WORK_KEY).toBeUndefined();
    expect(tmuxOf(start, 'list-panes', '-F', '#{pane_start_command}')).toMatch(/--conversation/);
    expect(tmuxOf(start, 'list-panes', '-F', '#{pane_start_command}')).not.toContain(key);
    closePane(start);
    await tui.see('ctrl+p');
  });

  test('links a conversation to a new chat from the home screen', async () => {
    await tui.keys('C-x', 'n');
    await user.gone('row 90.');
    await user.act('Browse', 'No chat is open');
    await tui.see('Conversations (1)');
    await tui.keys('Enter');
    await tui.see('Link to a new chat');
    await tui.keys('Enter');
    await tui.see('Linked.');
    await user.gone('Ask anything');
    await tui.see('Build · ');
    await user.send('go on');
    const { conversationId } = rig.sim.prompts()[0] ?? {};
    const heard = await until('the second prompt', () => rig.sim.prompts()[1]);
    expect(heard).toMatchObject({ conversationId, text: 'go on', remembered: 1, auth: 'api-key' });
    tmuxOf(rig.sim.starts('acp')[0], 'resize-window', '-x', '150', '-y', '44');
    await tui.see('work account · warm');
  });
});
