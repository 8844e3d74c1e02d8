import { describe, expect, test } from 'vitest';
import { hosts, until } from './harness/index.ts';
import { flash, useServer } from './rig.ts';

describe.each(hosts)("agy's work on the screen of $name", (host) => {
  const rig = useServer(host, () => ({
    files: { 'cart.js': 'a - b\n', 'tax.js': 'ten\n' },
    config: { permission: { bash: { 'echo asked': 'ask', 'rm *': 'deny' } } },
  }));

  /** The stored parts of a chat's answers, in the order in which the host draws them. */
  async function parts(id: string): Promise<string[]> {
    type Part = { type: string; text?: string; tool?: string; name?: string };
    const { request } = rig.server;
    const stored =
      host.major === 1
        ? (await request<{ parts: Part[] }[]>('GET', `/session/${id}/message`)).flatMap(({ parts }) => parts)
        : (await request<{ data: { content?: Part[] }[] }>('GET', `/api/session/${id}/context`)).data.flatMap(
            ({ content = [] }) => content,
          );
    return stored.flatMap(({ type, text, tool, name }) => (type === 'reasoning' ? text : (tool ?? name)) || []);
  }

  test('a read has a card, and each thought stands below the step that led to it', async () => {
    const { chat } = await rig.chat();
    const steps = [
      { think: 'First.' },
      { read: 'cart.js' },
      { think: 'Second.' },
      { run: 'true' },
      { think: 'Third.' },
    ];
    await chat.send(rig.on('in order', ...steps, { say: 'ok' }));
    const order = (await parts(chat.id)).flatMap((part) => /First|Second|Third|^\w+$/.exec(part)?.[0] ?? []);
    expect(order).toEqual(['First', 'read', 'Second', host.shellTool, 'Third']);
  });

  test('a command that was asked about leaves one card, and nothing else', async () => {
    const { chat } = await rig.chat();
    const reply = chat.send(rig.on('ask me', { run: 'echo asked' }, { say: 'ok' }));
    await (await chat.nextPermission()).reply('once');
    expect((await reply).text).toBe('ok');
    await until('the helper call to go', async () => !(await parts(chat.id)).includes('agy_permission'));
    expect((await chat.messages()).flatMap(({ tools }) => tools)).toMatchObject([
      { name: host.shellTool, status: 'completed', output: 'asked' },
    ]);
  });

  test('a denied step is reported once, by its card', async () => {
    const run = rig.box.prompt(rig.on('remove', { run: 'rm cart.js' }, { say: 'ok' }), { model: flash });
    const { stdout, stderr } = await run;
    expect((stdout + stderr).match(/Denied \w+/g)).toEqual(['Denied by']);
  });

  test.runIf(host.major === 1)('equal steps in a row raise no prompt, and their cards have no number', async () => {
    const { chat } = await rig.chat();
    const { tools } = await chat.send(rig.on('again', { repeat: 5, steps: [{ run: 'true' }] }, { say: 'ok' }));
    expect(tools.map(({ input }) => input)).toEqual(Array(5).fill({ command: 'true' }));
  });

  test.runIf(host.major === 1)('the context meter moves during the first turn', async () => {
    const { chat, heard } = await rig.chat();
    const steps = [{ context: 42_000 }, { read: 'cart.js' }, { run: 'echo metered' }, { gate: 'metered' }];
    const reply = chat.send(rig.on('measure', ...steps, { say: 'ok' }));
    const shown = async () => (await chat.messages()).find(({ tokens }) => tokens?.output)?.tokens;
    expect((await until('the meter to move', shown)).input).toBeGreaterThan(1000);
    rig.sim.open('metered');
    expect((await reply).text).toBe('ok');
    expect(heard()).toHaveLength(1);
  });

  test("a subagent's commands and edits have cards, and a failed edit has no diff", async () => {
    const { chat } = await rig.chat();
    const steps = [
      { run: 'echo from the child' },
      { edit: 'tax.js', from: 'ten', to: 'nine' },
      { edit: 'tax.js', from: 'absent', to: 'x' },
      { say: 'Lowered.' },
    ];
    const { tools } = await chat.send(
      rig.on('hand over', { subagent: 'Lower it', role: 'Clerk', steps }, { say: 'ok' }),
    );
    expect(tools.filter(({ name }) => name !== 'task')).toMatchObject([
      { name: host.shellTool, output: '[subagent: Clerk]\nfrom the child' },
      { name: 'edit', status: 'completed', output: expect.stringContaining('-ten\n+nine') },
      { name: 'edit', status: 'error' },
    ]);
  });

  test('`opencode run --thinking` says what it is waiting for during the wait, and apart from later lines', async () => {
    const text = rig.on('slowly', { run: 'echo slow', waitMs: 0, until: 'slow' }, { say: 'ok' });
    const run = rig.box.prompt(text, { model: flash, args: ['--thinking'] });
    await run.see('Waiting for "echo slow"');
    rig.sim.open('slow');
    expect((await run).stdout).toMatch(/Waiting for "echo slow"[^✓]*Thinking: ✓ run_command/);
  });
});
