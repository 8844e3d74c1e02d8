import { execFileSync } from 'node:child_process';
import { cpSync, mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import type { StartRecord } from '@opencode-agy/agy-sim';
import { AgyError, defaultConfig, Engine } from '@opencode-agy/engine';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { hasTmux, hosts, type OtherProvider, startOtherProvider, type Tui, until } from './harness/index.ts';
import { flash, openRig } from './rig.ts';

type Rig = Awaited<ReturnType<typeof openRig>>;

const longAnswer = Array.from({ length: 90 }, (_, line) => `row ${line + 1}.`).join('\n\n');

// Each suite is one sitting in one TUI, so its tests build on each other.
describe.skipIf(!hasTmux).each(hosts)('the TUI of $name', (host) => {
  let rig: Rig;
  let other: OtherProvider;
  let tui: Tui;
  let user: ReturnType<typeof userOf>;
  const id = () => rig.sim.prompts()[0]?.conversationId ?? '';
  const requests = (method: string) => rig.sim.received('request').filter((request) => request.method === method);

  beforeAll(async () => {
    other = await startOtherProvider();
    const rules = [{ when: 'hold on', steps: [{ mark: 'held' }, { gate: 'held' }, { say: 'held no more' }] }];
    rig = await openRig(host, { other, scenario: { rules }, config: { model: flash } });
    tui = await rig.box.tui({ width: 150, height: 44 });
    user = userOf(tui);
  });
  afterAll(async () => {
    await rig.close();
    await other.close();
  });

  test('has a session ready before Enter, uses it, and shows the turn in the sidebar', async () => {
    await until('a spare session', () => requests('session/new').length > 0);
    await user.send('first words');
    expect(await tui.see(/\d+% from cache/)).toMatch(/default account · warm[\s\S]*\d+m?s to first text/);
    expect(requests('session/new')).toHaveLength(1);
    expect(rig.sim.starts('acp')).toHaveLength(1);
  });

  test.each(['M-a', 'C-M-a', '/agy-open', '/agy', '/agy:open', 'palette'])('opens with %s', async (way) => {
    if (way === 'palette') {
      await tui.keys('C-p');
      await tui.see('Commands');
      await user.pick('agy session');
    } else if (way.startsWith('/')) {
      await tui.type(way);
      await tui.see(/\/agy\S* +agy session/);
      await tui.keys('Enter');
    } else await tui.keys(way);
    expect(await tui.see(`Conversation ${id()}`)).toMatch(/agy · gemini-3.8-flash\S* · default account · warm/);
    await user.leave('Conversation ');
  });

  test('will not hand over a conversation that agy is working in', async () => {
    await user.send('hold on');
    await rig.sim.marked('held');
    await user.act('tmux split');
    await tui.see('agy is working in this conversation');
    rig.sim.open('held');
    await tui.see('held no more');
    await user.gone('esc interrupt');
    expect(rig.sim.starts('interactive')).toEqual([]);
  });

  test('opens agy in a split, and the next turn knows what was said there', async () => {
    await user.act('tmux split');
    await tui.see('agy simulator');
    await user.send('said in the split');
    await tui.see('echo: said in the split');
    const [start] = rig.sim.starts('interactive');
    expect(start).toMatchObject({ argv: ['--conversation', id()], cwd: rig.box.project });
    closePane(start);
    await tui.see('ctrl+p');
    await user.send('back again');
    await tui.see('echo: back again');
    expect(rig.sim.prompts().at(-1)).toMatchObject({ conversationId: id(), text: 'back again', remembered: 3 });
    await user.gone('esc interrupt');
  });

  test('gives agy the whole screen, and comes back', async () => {
    await user.act('full screen');
    expect(await tui.see('agy simulator')).toContain(`Conversation: ${id()}`);
    await user.send('/exit');
    await tui.see('echo: back again');
  });

  test('shows the command and the id that it copies', async () => {
    await user.act('resume command');
    const shown = (await tui.see('Sent to the clipboard')).replace(/\s+/g, ' ');
    expect(shown).toContain(`cd ${rig.box.project} && ${rig.sim.binary}`);
    await user.leave('Sent to the clipboard');
    await user.act('conversation id');
    expect(await tui.see('Sent to the clipboard')).toContain(id());
    await user.leave('Sent to the clipboard');
  });

  test('reads the quota only when asked, and keeps it in the sidebar', async () => {
    expect(rig.sim.starts('usage')).toEqual([]);
    await user.act('Usage');
    await tui.see(/█+░* +\d+% left/);
    await user.back('Conversation ');
    await user.leave('Conversation ');
    expect(await tui.see('Quota read just now')).toMatch(/\d+% left/);
  });

  test('counts down a pause that another process began, and resets it', async () => {
    const engine = new Engine({ ...defaultConfig(), stateDir: join(rig.box.home, '.local/state/opencode-agy') });
    const limiter = engine.limiter('default');
    const { signal } = new AbortController();
    const slot = await limiter.admit({ lane: 'automated', model: undefined, signal, onWait() {} });
    slot.release(new AgyError({ kind: 'rate-limit', message: 'Slow down.' }));
    const countdown = (screen: string) => /Paused for \d\w+( \d+s)?/.exec(screen)?.[0];
    const first = countdown(await tui.see('Paused for'));
    await until('the countdown to move', async () => countdown(await tui.screen()) !== first);
    await user.act('Status');
    await tui.see('Breaker: open');
    await tui.keys('Enter');
    await tui.see('Breaker: closed');
    expect(limiter.status().breaker.state).toBe('closed');
    await user.back('Conversation ');
    await user.leave('Conversation ');
    await user.gone('Paused for');
  });

  test('starts a new conversation with a notice, and links the old one again without a seed', async () => {
    await user.act('Start a new');
    await tui.see('The next message starts');
    await user.send('afresh');
    await until('the new conversation', () => rig.sim.prompts().at(-1)?.conversationId !== id());
    await tui.see(/┃ +⟲/);
    await user.gone('esc interrupt');
    await user.act('Browse');
    expect(await tui.see('Conversations (2)')).toContain('OpenCode · project · just now');
    await tui.type(id().slice(0, 8));
    await until('one match', async () => (await tui.screen()).split('OpenCode · project').length === 2);
    await tui.keys('Enter');
    await tui.see(`Conversation ${id()}`);
    await user.pick('Link to this chat');
    await tui.see('Linked.');
    await user.send('linked again');
    await tui.see('echo: linked again');
    expect(rig.sim.prompts().at(-1)).toMatchObject({ conversationId: id(), text: 'linked again' });
    await user.gone('esc interrupt');
  });

  test("leaves the sidebar to another provider, whose model can open the chat's conversation", async () => {
    await user.chooseModel('other');
    await user.gone('default account');
    other.script('open it', { tool: 'open_agy_session', input: {} });
    await user.send('open it');
    expect(await tui.see('agy simulator')).toContain(id());
    await until('the result', () => other.requests.at(-1)?.messages.at(-1)?.text.includes('in a tmux split'));
    expect(other.requests[0]?.tools).toEqual(expect.arrayContaining(['open_agy_session', 'agy_open']));
  });
});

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
    await tui.see(/Answer +esc\s+row 1\./);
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
    await user.send('go on');
    const { conversationId } = rig.sim.prompts()[0] ?? {};
    const heard = await until('the second prompt', () => rig.sim.prompts()[1]);
    expect(heard).toMatchObject({ conversationId, text: 'go on', remembered: 1, auth: 'api-key' });
    tmuxOf(rig.sim.starts('acp')[0], 'resize-window', '-x', '150', '-y', '44');
    await tui.see('work account · warm');
  });
});

/** Each step waits for the screen, because keys that come early would go to the chat's prompt. */
function userOf(tui: Tui) {
  const gone = async (text: string) => {
    let screen = '';
    const isGone = async () => {
      screen = await tui.screen();
      return !screen.includes(text);
    };
    await until(() => `${text} to leave the screen:\n${screen}`, isGone);
  };
  const count = async (text: string) => (await tui.screen()).split(text).length;
  /** Searches in a menu, and takes the first match. */
  async function pick(text: string) {
    await tui.type(text);
    await tui.see(new RegExp(`esc.*\\n.*\\n.*  ${text}`));
    await tui.keys('Enter');
  }
  return {
    gone,
    pick,
    async send(text: string) {
      const before = await count(text);
      await tui.type(text);
      await until(`${text} to be typed`, async () => (await count(text)) > before);
      await tui.keys('Enter');
    },
    async act(action: string, menu = 'Conversation ') {
      // OpenCode 2 shows its prompt before its plugins have loaded.
      await until(menu, async () => {
        await tui.keys('M-a');
        return tui.see(menu, 1000).catch(() => undefined);
      });
      await pick(action);
    },
    async back(to: string) {
      await tui.keys('Escape');
      await tui.see(to);
    },
    async leave(text: string) {
      await tui.keys('Escape');
      await gone(text);
    },
    async chooseModel(name: string) {
      await tui.keys('C-x', 'm');
      await tui.see('Select model');
      await pick(name);
      await gone('Select model');
      if (!(await tui.screen()).includes('Select variant')) return;
      await tui.keys('Escape');
      await gone('Select variant');
    },
  };
}

const tmuxOf = (start: StartRecord | undefined, ...command: string[]) =>
  execFileSync('tmux', ['-S', start?.env.TMUX?.split(',')[0] ?? '', ...command], { encoding: 'utf8' });

const closePane = (start: StartRecord | undefined) => tmuxOf(start, 'kill-pane', '-t', start?.env.TMUX_PANE ?? '');

/** Not `npm pack`, which would build again under the other tests. */
function pack(folder: string): string {
  const root = fileURLToPath(new URL('..', import.meta.url));
  const { files } = JSON.parse(readFileSync(join(root, 'package.json'), 'utf8')) as { files: string[] };
  for (const name of ['package.json', ...files.filter((file) => !file.endsWith('.md'))])
    cpSync(join(root, name), join(folder, 'package', name), { recursive: true });
  execFileSync('tar', ['-czf', 'plugin.tgz', 'package'], { cwd: folder });
  return join(folder, 'plugin.tgz');
}
