import { mkdirSync, mkdtempSync, readFileSync, realpathSync, symlinkSync, writeFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { dirname, join } from 'node:path';
import type { AgyOptions } from '@opencode-agy/chat';
import { describe, expect, test } from 'vitest';
import { always, rig } from './rig.ts';

function write(path: string, text: string) {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, text);
  return path;
}
const newFolder = () => realpathSync(mkdtempSync(join(homedir(), 'folder-')));
const agentFile = (name: string) => `---\nname: ${name}\nmainAgent: true\n---\nReview only.\n`;
const chatProcess = ({ sim }: ReturnType<typeof rig>) => sim.starts().find(({ pid }) => pid === sim.prompts()[0]?.pid);

describe.each(['acp', 'headless'] as const)('over %s', (transport) => {
  test("agy gets the flags, the variables and the project's agent", async () => {
    const added = newFolder();
    const env = { HTTPS_PROXY: 'http://proxy.invalid', AGY_CLI_DISABLE_AUTO_UPDATE: 'false' };
    const agy = rig({}, { transport, sandbox: true, agent: 'reviewer', addDirs: [added], env });
    write(join(agy.directory, '.agents/agents/reviewer/agent.md'), agentFile('reviewer'));
    await agy.send('hello');
    expect(agy.sim.prompts()[0]?.agent).toBe('reviewer');
    expect(chatProcess(agy)?.argv).toContain('--sandbox');
    expect(chatProcess(agy)?.argv.join(' ')).toContain(`--add-dir ${added}`);
    expect(chatProcess(agy)?.env).toMatchObject({ ...env, AGY_CLI_DISABLE_AUTO_UPDATE: 'true' });
  });

  test('an agent that agy lacks is named, and nothing is sent', async () => {
    const { send, texts } = rig({}, { transport, agent: 'missing' });
    expect((await send('hello')).error?.message).toContain('"missing"');
    expect(texts()).toEqual([]);
  });

  test('an added folder can be read, and its other steps still pass the hook', async () => {
    const [added, other] = [newFolder(), newFolder()];
    symlinkSync(write(join(other, 'private.txt'), 'private'), join(added, 'link.txt'));
    const notes = write(join(added, 'notes.txt'), 'shared notes');
    const steps = always(
      { read: notes },
      { sayResult: true },
      { read: join(added, 'link.txt') },
      { sayResult: true },
      { write: notes, content: 'changed' },
    );
    const { send } = rig(steps, { transport, addDirs: [added] });
    expect((await send('go')).text).toMatch(/shared notes.*denied by pre-tool hook/s);
    expect(readFileSync(notes, 'utf8')).toBe('shared notes');
  });
});

test("an agent of the user's own loads in the shared process", async () => {
  write(join(homedir(), '.gemini/config/agents/mine/agent.md'), agentFile('mine'));
  const agy = rig({}, { agent: 'mine' });
  await agy.send('hello');
  expect(agy.sim.prompts()[0]?.agent).toBe('mine');
  expect(chatProcess(agy)?.cwd).not.toBe(agy.directory);
});

test('an added folder that is gone is named', async () => {
  const gone = join(newFolder(), 'gone');
  expect((await rig({}, { addDirs: [gone] }).send('hello')).error?.message).toContain(`"addDirs" names ${gone}`);
});

test("a token in `env` is masked, and `env` cannot replace an account's key", async () => {
  process.env.WORK_KEY = 'the-key-of-work';
  const env = { SERVICE_TOKEN: 'planted-token-1', STAGE: 'production', GEMINI_API_KEY: 'planted-other-key' };
  const accounts = { work: { auth: 'api-key', apiKeyEnv: 'WORK_KEY' } } as const;
  const agy = rig(always({ run: 'echo $SERVICE_TOKEN $STAGE' }, { sayResult: true }), {
    env,
    accounts,
    permissions: 'allow',
  });
  expect((await agy.send('go', { model: 'work/default' })).text).toContain('API_KEY_REMOVED production');
  expect(chatProcess(agy)?.env.GEMINI_API_KEY).toBe('the-key-of-work');
});

test('`tools` on one account holds there, and not on the others', async () => {
  process.env.WORK_KEY = 'the-key-of-work';
  const { sim, send } = rig({}, { accounts: { work: { auth: 'api-key', apiKeyEnv: 'WORK_KEY', tools: 'both' } } });
  const tools = [{ type: 'function' as const, name: 'weather', inputSchema: { type: 'object' as const } }];
  await send('one', { model: 'work/default', tools });
  const { warnings } = await send('two', { tools });
  expect(sim.prompts().map(({ mcpTools }) => mcpTools.join().includes('weather'))).toEqual([true, false]);
  expect(warnings).toContainEqual(expect.objectContaining({ feature: 'tools' }));
});

describe('a business account', () => {
  const corp = (project: string): AgyOptions => ({ accounts: { corp: { auth: 'business', project, location: 'us' } } });

  test("signs in as one, and names its licence beside agy's own settings", async () => {
    const { sim, send, stateDir } = rig({}, corp('new'));
    const data = join(stateDir, 'accounts/corp/gemini/antigravity-cli');
    write(join(data, 'antigravity-oauth-token'), '{}');
    const settings = write(join(data, 'settings.json'), '{"theme":"dark","gcp":{"project":"old"}}');
    expect((await send('hello', { model: 'corp/default' })).error).toBeUndefined();
    expect(sim.received('request').find(({ method }) => method === 'authenticate')?.params.methodId).toBe(
      'oauth-business',
    );
    expect(JSON.parse(readFileSync(settings, 'utf8'))).toEqual({
      theme: 'dark',
      gcp: { project: 'new', location: 'us' },
    });
  });

  test('sends nothing on a personal sign-in from the keyring', async () => {
    const { send, texts } = rig({ keyring: 'wins' }, corp('acme'));
    expect((await send('hello', { model: 'corp/default' })).error?.kind).toBe('forbidden');
    expect(texts()).toEqual([]);
  });

  test('says so when it is signed out', async () => {
    expect((await rig({}, corp('acme')).send('hello', { model: 'corp/default' })).error?.kind).toBe('signed-out');
  });
});
