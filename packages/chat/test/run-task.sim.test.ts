import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { expect, test } from 'vitest';
import { rig } from './rig.ts';

test('a script that only awaits a task lives until its answer, and then exits', async () => {
  const { chats, directory } = rig();
  const { binary, stateDir } = chats.options;
  const task = { prompt: 'hi', route: { account: 'default', reason: 'test' }, directory, mode: 'default' };
  const script = `
    import { Chats, readOptions } from '${new URL('../src/index.ts', import.meta.url)}';
    const chats = new Chats(readOptions(${JSON.stringify({ binary, stateDir })}).options);
    const { passages } = await chats.run({ ...${JSON.stringify(task)}, author: 'user', policy: {} });
    console.log(passages[0]);`;
  const run = promisify(execFile)(process.execPath, ['--import', 'tsx', '--input-type=module', '-e', script]);
  expect((await run).stdout).toBe('echo: hi\n');
});
