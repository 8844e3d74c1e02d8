import { join } from 'node:path';
import type { Step } from '@opencode-agy/agy-sim';
import { AgyError, defaultConfig, Engine } from '@opencode-agy/engine';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { hasTmux, hosts, type OtherProvider, startOtherProvider, type Tui, until } from './harness/index.ts';
import { flash, openRig } from './rig.ts';
import { closePane, userOf } from './tui-user.ts';

type Rig = Awaited<ReturnType<typeof openRig>>;

// The suite is one sitting in one TUI, so its tests build on each other.
describe.skipIf(!hasTmux).each(hosts)("agy's menu in the TUI of $name", (host) => {
  let rig: Rig;
  let other: OtherProvider;
  let tui: Tui;
  let user: ReturnType<typeof userOf>;
  const id = () => rig.sim.prompts()[0]?.conversationId ?? '';

  const on = (when: string, ...steps: Step[]) => {
    rig.sim.script({ rules: [{ when, steps }] });
    return when;
  };

  beforeAll(async () => {
    other = await startOtherProvider();
    const rules = [{ when: 'hold on', steps: [{ mark: 'held' }, { gate: 'held' }, { say: 'held no more' }] }];
    rig = await openRig(host, {
      other,
      scenario: { rules },
      config: { model: flash },
      files: { 'README.md': 'Hello.' },
    });
    tui = await rig.box.tui({ width: 150, height: 44 });
    user = userOf(tui);
    await rig.sim.until((record) => record.type === 'request' && record.method === 'session/new');
    await user.send('first words');
    await tui.see(/\d+% from cache/);
    await user.gone('esc interrupt');
  });
  afterAll(async () => {
    await rig.close();
    await other.close();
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
    await user.search(id().slice(0, 8));
    // Only the new conversation is bound to a chat, and the search leaves the old one.
    await user.gone('OpenCode · project');
    await tui.keys('Enter');
    await tui.see(`Conversation ${id()}`);
    await user.pick('Link to this chat');
    await tui.see('Linked.');
    await user.send('linked again');
    await tui.see('echo: linked again');
    expect(rig.sim.prompts().at(-1)).toMatchObject({ conversationId: id(), text: 'linked again' });
    await user.gone('esc interrupt');
  });

  test('shows a server in the sidebar and under Running, and stops it', async () => {
    // A conversation that has been opened in agy's terminal keeps no server.
    await user.act('Start a new');
    await tui.see('The next message starts');
    await user.send(on('serve it', { run: 'sleep 600', daemon: true }, { say: 'it is up' }));
    await tui.see('▸ server: sleep 600');
    await user.gone('esc interrupt');
    await user.act('Running');
    await tui.see('started just now');
    await user.pick('Stop');
    await tui.see('has been stopped');
    await user.gone('▸ server');
  });

  test("shows a subagent's task and step, and Stop ends its turn", async () => {
    const steps = [{ read: 'README.md' }, { hang: true as const }];
    await user.send(on('delegate it', { subagent: 'Read the README', role: 'Scout', steps }, { say: 'never said' }));
    await tui.see(/▸ subagent: Scout[\s\S]*\n.* {2}\w+_file \(path: README/);
    await user.act('Running');
    await tui.see('started just now');
    await tui.keys('Enter');
    expect(await tui.see('Task: Read the README')).toMatch(/Now: \w+_file \(path: README/);
    await tui.keys('Enter');
    await user.gone('esc interrupt');
    await user.gone('▸ subagent: Scout');
  });

  test('reads a plan under Artifacts', async () => {
    const plan = { artifact: 'implementation_plan.md', content: '1. Look around.', summary: 'Three steps' } as const;
    await user.send(on('plan it', plan, { say: 'planned' }));
    await tui.see('planned');
    await user.gone('esc interrupt');
    await user.act('Artifacts');
    await tui.see(/implementation_plan.md +Three steps/);
    await tui.keys('Enter');
    await tui.see(/implementation_plan.md +esc.*\n.*\n.*1\. Look around/);
    await user.back('Three steps');
    await user.back('Conversation ');
    await user.leave('Conversation ');
  });

  test('sums up the requests under Stats, with no dollars for a subscription', async () => {
    await user.act('Stats');
    expect(await tui.see('Last 30 days')).not.toContain('estimate');
    await user.back('Conversation ');
    await user.leave('Conversation ');
  });

  test('imports a conversation as a chat, whose next message continues it', async () => {
    await user.act('Browse');
    await tui.see('Continued: first words');
    await user.search(id().slice(0, 8));
    await user.gone('Continued: first words');
    await tui.keys('Enter');
    await tui.see(`Conversation ${id()}`);
    await user.pick('Import as a chat');
    const told = await tui.see('Imported.');
    // OpenCode 1 would draw the chat over an earlier toast.
    if (host.major === 1) expect(told).toContain('echo: linked again');
    // On OpenCode 2 the toast can come before the chat has loaded, and has a prompt to type in.
    await user.gone('planned');
    await tui.see('echo: linked again');
    await user.send('imported now');
    await tui.see('echo: imported now');
    expect(rig.sim.prompts().at(-1)).toMatchObject({ conversationId: id(), text: 'imported now' });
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
