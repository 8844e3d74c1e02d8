import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { describe, expect, onTestFinished, test } from 'vitest';
import { hosts, until } from './harness/index.ts';
import { png, useServer } from './rig.ts';

const files = {
  'add.mjs': 'export const add = (a, b) => a - b;\n',
  'check.mjs': "import { add } from './add.mjs';\nconsole.log(add(2, 2) === 4 ? 'PASS' : 'FAIL');\n",
};

describe.each(hosts)("OpenCode's tools in place of agy's, in $name", (host) => {
  const rig = useServer(host, () => ({
    files,
    options: { tools: 'opencode', automation: true },
    config: { permission: { bash: { 'touch *': 'ask' } } },
  }));
  const pathKey = host.major === 1 ? 'filePath' : 'path';
  const shell = (command: string) => ({ mcp: host.shellTool, args: { command } });

  test('three rounds of read, edit and shell fix a failing test in one agy turn', async () => {
    const { chat, heard } = await rig.chat();
    const read = { mcp: 'read', args: { [pathKey]: 'add.mjs' } };
    const edit = { mcp: 'edit', args: { [pathKey]: 'add.mjs', oldString: 'a - b', newString: 'a + b' } };
    const reply = await chat.send(rig.on('fix it', read, edit, shell('node check.mjs'), { sayResult: true }));
    expect(reply).toMatchObject({ text: expect.stringContaining('PASS'), error: undefined });
    expect(reply.tools.map(({ name, status }) => `${name} ${status}`)).toEqual(
      ['read', 'edit', host.shellTool].map((name) => `${name} completed`),
    );
    expect(heard()).toMatchObject([{ agent: 'host-tools', systemAppend: expect.stringMatching(/opencode/i) }]);
    expect(heard()[0]?.mcpTools.filter((name) => /agy/.test(name))).toEqual([]);
    expect((await chat.messages()).filter(({ tokens }) => tokens?.output)).toHaveLength(1);
    expect(rig.file('.agents')).toBeUndefined();
  });

  test('an image that a tool returns reaches the model, and is not taken for a message', async () => {
    writeFileSync(join(rig.box.project, 'dot.png'), png);
    const { chat, heard } = await rig.chat();
    await chat.send(rig.on('look', { mcp: 'read', args: { [pathKey]: 'dot.png' } }, { say: 'seen' }));
    await chat.send('next');
    expect(rig.sim.received('tool').at(-1)?.images).toMatchObject([{ mimeType: 'image/png' }]);
    expect(heard().map(({ text }) => text)).toEqual(['look', 'next']);
  });

  test('a rejected permission runs nothing, and the chat goes on', async () => {
    const { chat, heard } = await rig.chat();
    const reply = chat.send(rig.on('touch it', shell('touch refused'), { say: 'over' }));
    await (await chat.nextPermission()).reply('reject');
    await reply;
    expect((await chat.send('after')).text).toBe('echo: after');
    expect(rig.file('refused')).toEqual(undefined);
    expect(heard().length).toEqual(2);
  });

  test("a tool that is slower than agy's limit runs once, though the model calls it again", async () => {
    const { chat } = await rig.chat();
    const slow = shell('echo ran >> runs; until [ -e release ]; do sleep 0.05; done; echo finished');
    rig.sim.script({ mcpCallLimitMs: 500 });
    onTestFinished(() => rig.sim.script({ mcpCallLimitMs: undefined }));
    const reply = chat.send(
      rig.on('slowly', slow, { mark: 'timed out' }, { while: 'timed out', steps: [slow] }, { sayResult: true }),
    );
    await rig.sim.marked('timed out');
    writeFileSync(join(rig.box.project, 'release'), '');
    expect((await reply).text).toContain('finished');
    expect(rig.file('runs')).toBe('ran\n');
  });

  test("two chats' calls never cross", async () => {
    const names = ['left', 'right'];
    const both = 'until [ -e left ] && [ -e right ]; do sleep 0.05; done';
    rig.sim.script({
      rules: names.map((name) => ({
        when: name,
        steps: [shell(`echo > ${name}; ${both}; echo from-${name}`), { sayResult: true }],
      })),
    });
    const replies = await Promise.all(names.map(async (name) => (await rig.chat()).chat.send(name)));
    expect(replies.map(({ text }) => text.trim())).toEqual(['from-left', 'from-right']);
  });
});

describe.each(hosts)("OpenCode's tools beside agy's, and steering, in $name", (host) => {
  const command = [process.execPath, fileURLToPath(new URL('mcp-server.mjs', import.meta.url))];
  const rig = useServer(host, () => ({
    options: { tools: 'both', automation: true },
    config: { mcp: { local: { type: 'local', command } } },
  }));

  test('an @agent runs as a subagent, through a tool that agy has for that message alone', async () => {
    const { chat, heard } = await rig.chat();
    const task = { description: 'Search', prompt: 'Look for carts' };
    const [mcp, type] = host.major === 1 ? ['task', 'subagent_type'] : ['subagent', 'agent'];
    rig.on('@explore', { mcp, args: { ...task, [type]: 'explore' } }, { sayResult: true });
    expect((await chat.send('@explore where is it?', { mentions: ['explore'] })).text).toMatch(
      /echo: [\s\S]*Look for carts/,
    );
    expect(await chat.children()).toHaveLength(1);
    await chat.send('thanks');
    expect(heard().at(-1)?.conversationId).toBe(heard()[0]?.conversationId);
    expect(heard().at(-1)?.mcpTools).not.toContain(mcp);
  });

  test('a tool of a local MCP server is relayed, and the tools that agy has are not', async () => {
    const { chat, heard } = await rig.chat();
    // OpenCode 2 offers MCP tools through its tool that runs code.
    const call =
      host.major === 1
        ? { mcp: 'local_shout', args: { text: 'hi' } }
        : { mcp: 'execute', args: { code: 'return await tools.local.shout({ text: "hi" })' } };
    const reply = await until(
      'the MCP server to connect',
      async () => {
        const { text } = await chat.send(rig.on('shout', call, { sayResult: true }));
        return text.includes('HI') && text;
      },
      15_000,
    );
    expect(reply).toContain('HI');
    expect(heard()[0]).toMatchObject({ cwd: rig.box.project, mcpTools: expect.arrayContaining(['skill']) });
    expect(heard()[0]?.mcpTools).not.toContain('read');
  });

  test('a message sent while agy works reaches it before the turn is over, once', async () => {
    const { chat, heard } = await rig.chat();
    void chat.send(
      rig.on(
        'long job',
        { say: 'Starting' },
        { run: 'echo built', during: [{ mark: 'working' }, { gate: 'steered' }] },
        { say: 'Finished' },
      ),
    );
    await rig.sim.marked('working');
    const reply = chat.send('also this');
    await rig.sim.until((record) => record.type === 'request' && JSON.stringify(record.params).includes('also this'));
    rig.sim.open('steered');
    expect((await reply).text).toContain('echo: also this');
    await chat.send('later');
    expect(heard().map(({ text }) => text)).toEqual(['long job', 'also this', 'later']);
    const screen = (await chat.messages()).map(({ role, text }) => `${role}: ${text}`).join('\n');
    expect(screen).toMatch(
      /^user: long job\nassistant: Starting\nuser: also this\n.*echo: also this\nuser: later\nassistant: echo: later$/s,
    );
  });

  test.runIf(host.major === 2)('a message that the user queued waits for the turn', async () => {
    const { chat, heard } = await rig.chat();
    void chat.send(rig.on('first job', { mark: 'busy' }, { gate: 'queued' }, { say: 'Finished' }));
    await rig.sim.marked('busy');
    const reply = chat.send('second job', { queue: true });
    await chat.messages();
    rig.sim.open('queued');
    await reply;
    expect((await chat.messages()).map(({ text }) => text)).toEqual([
      'first job',
      'Finished',
      'second job',
      'echo: second job',
    ]);
    expect(heard()).toHaveLength(2);
  });
});
