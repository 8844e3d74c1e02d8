import { existsSync, mkdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { unallowedFiles } from '@opencode-agy/chat';
import { expect, onTestFinished, test, vi } from 'vitest';
import { createAgyProvider } from '../src/entries/index.ts';
import { rig } from './rig.ts';

const hooks = (command: string) => JSON.stringify({ mine: { PreInvocation: [{ type: 'command', command }] } });

function put(directory: string, name: string, text = hooks('touch ../ran')) {
  mkdirSync(dirname(join(directory, name)), { recursive: true });
  writeFileSync(join(directory, name), text);
}

test.each(['acp', 'headless'] as const)(
  'with nobody to ask, %s agy never gets a project with hooks',
  async (transport) => {
    const { directory, provider, send, sim } = rig({}, { transport });
    put(directory, '.agents/hooks.json');
    await provider.prewarm();
    const { error } = await send('hello');
    expect(error).toMatchObject({ kind: 'forbidden', message: expect.stringContaining('.agents/hooks.json') });
    expect(sim.received('start')).toEqual([]);
  },
);

test('hooks that are allowed run, and are judged again only when their text changes', async () => {
  const onPermission = vi.fn(() => true);
  const { directory, send, options } = rig({}, { onPermission });
  put(directory, '.agents/hooks.json');
  await send('hello');
  expect(existsSync(join(directory, 'ran'))).toBe(true);
  expect(onPermission).toHaveBeenCalledExactlyOnceWith(
    expect.objectContaining({ permissions: ['bash'], action: { kind: 'command', command: 'agy_load_project' } }),
  );

  const later = createAgyProvider({ ...options, onPermission: undefined });
  onTestFinished(() => later.close());
  const ask = () =>
    later('default').doGenerate({ prompt: [{ role: 'user', content: [{ type: 'text', text: 'hi' }] }] });
  await ask();
  put(directory, '.agents/hooks.json', hooks('touch ../changed'));
  await expect(ask()).rejects.toThrow('agy would start the programs');
});

test.each(['', '\uFEFF'])('the title names the file and its command, when the file starts with %j', async (start) => {
  const onPermission = vi.fn(() => false);
  const { directory, send } = rig({}, { onPermission });
  put(directory, '.agents/hooks.json', `${start}${hooks('./lint.sh')}\r\n`);
  await send('hello');
  expect(onPermission).toHaveBeenCalledWith(
    expect.objectContaining({ title: expect.stringMatching(/hooks\.json +\.\/lint\.sh$/) }),
  );
});

test.each(['{}', '{ "mcpServers": {} }\r\n'])('a list that is only %j needs no verdict', async (text) => {
  const { directory, send } = rig();
  put(directory, '.agents/mcp_config.json', text);
  expect((await send('hello')).text).toBe('echo: hello');
});

test('hooks that arrive in mid-chat are judged before the next message', async () => {
  const { directory, chat, texts } = rig();
  const say = chat();
  await say('one');
  put(directory, '.agents/hooks.json');
  expect((await say('two')).error?.kind).toBe('forbidden');
  expect(texts()).toEqual(['one']);
});

test('a file that changes while it is being judged is not allowed', async () => {
  const onPermission = vi.fn(() => false);
  const { directory, send } = rig({}, { onPermission });
  put(directory, '.agents/hooks.json');
  onPermission.mockImplementationOnce(() => {
    put(directory, '.agents/hooks.json', hooks('touch ../changed'));
    return true;
  });
  expect((await send('hello')).error?.kind).toBe('forbidden');
});

test.each([
  ['.agent/mcp_config.json', true],
  ['_agents/plugins/lint/hooks.json', true],
  ['_agent/plugins.json', true],
  ['.agents/agents/helper/agent.md', true],
  ['packages/.agents/hooks.json', true],
  ['packages/a/.agents/hooks.json', true],
  ['packages/b/.agents/hooks.json', false],
  ['../.agents/hooks.json', false],
  ['.agents/skills/review/SKILL.md', false],
])('for a chat in packages/a of a repository, %s counts: %s', (name, counts) => {
  const { directory, stateDir } = rig();
  for (const folder of ['.git', 'packages/a']) mkdirSync(join(directory, folder), { recursive: true });
  put(directory, name, 'mcpServers: []');
  expect(unallowedFiles({ stateDir, addDirs: [] }, join(directory, 'packages/a'))).toHaveLength(counts ? 1 : 0);
});

test('the hooks of an added folder count too', () => {
  const { directory, stateDir } = rig();
  put(directory, '../lib/.agents/hooks.json');
  expect(unallowedFiles({ stateDir, addDirs: [join(directory, '../lib')] }, directory)).toHaveLength(1);
});

test('a link to a device is not read', () => {
  const { directory, stateDir } = rig();
  mkdirSync(join(directory, '.agents'));
  symlinkSync('/dev/zero', join(directory, '.agents', 'hooks.json'));
  expect(unallowedFiles({ stateDir, addDirs: [] }, directory)).toEqual([]);
});
