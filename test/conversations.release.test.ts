// What a turn costs, and agy's conversations as chats, in both real hosts.
import { execFile } from 'node:child_process';
import { mkdirSync, symlinkSync } from 'node:fs';
import { delimiter, join, resolve } from 'node:path';
import { promisify } from 'node:util';
import { describe, expect, test } from 'vitest';
import { installHost } from '../scripts/hosts/install.ts';
import { hosts } from './harness/index.ts';
import { flash, readable, useServer } from './rig.ts';

describe.each(hosts)('$name', (host) => {
  const rig = useServer(host, () => ({
    env: { WORK_KEY: 'made-up-key' },
    options: { accounts: { work: { auth: 'api-key', apiKeyEnv: 'WORK_KEY', dailyBudgetUsd: 0.03 } } },
    config: { provider: { agy: { models: { 'work/gemini-3.8-flash': { cost: { input: 100, output: 100 } } } } } },
    files: { 'README.md': 'Hello.' },
  }));
  const run = (program: string, ...args: string[]) => {
    const { project: cwd, env, home } = rig.box;
    const PATH = [join(home, 'bin'), env.PATH].join(delimiter);
    return promisify(execFile)(program, args, { cwd, env: { ...env, PATH } }).then(({ stdout }) => stdout);
  };
  const cli = async (...args: string[]) =>
    JSON.parse(await run(process.execPath, resolve('dist/cli.js'), ...args, '--json'));

  test("prices a turn from the host's own catalogue, leaves the host's figure at none, and keeps the budget", async () => {
    const call = (input: number, cached: number) => ({ usage: { input, cached, output: 1000, thinking: 0 } });
    const { chat, heard } = await rig.chat({ model: 'agy/work/gemini-3.8-flash' });
    await chat.send(rig.on('spend', call(20_000, 0), { read: 'README.md' }, call(10_000, 40_000), { say: 'spent' }));
    const { error } = await chat.send('once more');
    expect(readable(error)).toContain('$0.033 of its daily budget of $0.030');
    expect(heard()).toHaveLength(1);
    // 30,000 × 0.75 + 40,000 × 0.075 + 2,000 × 3.75 millionths of a dollar.
    expect((await cli('stats')).total.cost).toEqual({ usd: 0.033, isIncomplete: false });
    const path = host.major === 1 ? `/session/${chat.id}` : `/api/session/${chat.id}`;
    expect(JSON.stringify(await rig.server.request('GET', path))).toContain('"cost":0,');
  });

  test("imports a conversation from agy's terminal, and the next message continues it", async () => {
    mkdirSync(join(rig.box.home, 'bin'));
    symlinkSync(await installHost(host.version), join(rig.box.home, 'bin', 'opencode'));
    await run(
      rig.sim.binary,
      '-p',
      rig.on('look at it', { think: 'Hm.' }, { read: 'README.md' }, { say: 'It says hello.' }),
    );
    const conversationId = rig.sim.prompts().at(-1)?.conversationId ?? '';
    await run(rig.sim.binary, '--conversation', conversationId, '-p', 'thanks');
    const { sessionId } = await cli('conversations', 'import', conversationId.slice(0, 8));

    const chat = rig.server.openChat(sessionId, { model: flash });
    expect(await chat.title()).toBe('look at it');
    expect(await chat.messages()).toMatchObject([
      { role: 'user', text: 'look at it' },
      { role: 'assistant', text: 'It says hello.', reasoning: expect.stringContaining('(path: README.md)') },
      { role: 'user', text: 'thanks' },
      { role: 'assistant', text: 'echo: thanks' },
    ]);
    expect((await chat.send('and now')).text).toBe('echo: and now');
    expect(rig.sim.prompts().at(-1)).toMatchObject({ conversationId, text: 'and now', remembered: 2 });
  });
});
