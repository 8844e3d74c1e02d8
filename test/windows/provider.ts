import assert from 'node:assert/strict';
import { existsSync, linkSync, readFileSync, renameSync, rmSync } from 'node:fs';
import { homedir } from 'node:os';
import { join, resolve } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { pathToFileURL } from 'node:url';
import { createSim } from '@opencode-agy/agy-sim';
import { generateText, jsonSchema, type ModelMessage, Output, stepCountIs, tool } from 'ai';
import { pidExists } from '../../packages/engine/src/state/holder.ts';
import type { AgyPermissionRequest, createAgyProvider } from '../../packages/opencode-adapter/src/public.d.ts';
import { always, installAgy, write } from './user.ts';

export async function open(options?: Parameters<typeof createAgyProvider>[0]) {
  const built: { createAgyProvider: typeof createAgyProvider } = await import('opencode-agy-provider');
  return built.createAgyProvider(options);
}

export async function ask(options: Parameters<typeof open>[0], model = 'gemini-3.8-flash') {
  return (await generateText({ model: (await open(options))(model), prompt: 'hello' })).text;
}

/** The simulator asks about nothing, so only the hook can stop a step. */
async function hookHolds(transport: 'acp' | 'headless') {
  const file = resolve('Src', 'é 日本.txt');
  write(file, 'one\r\ntwo\r\n');
  const steps = always(
    { edit: file.toLowerCase().replaceAll('\\', '/'), from: 'two', to: '"é" & 日本', verbatim: true },
    { run: 'echo no> denied.txt' },
    { run: 'echo yes> allowed.txt' },
    { say: 'done' },
  );
  installAgy({ ...steps, asks: 'nothing' });
  const asked: AgyPermissionRequest[] = [];
  const onPermission = (request: AgyPermissionRequest) => asked.push(request) !== 2;
  assert.match(await ask({ transport, onPermission }), /^done/);
  assert.deepEqual(
    asked.map(({ permissions }) => permissions),
    [['edit'], ['bash'], ['bash']],
  );
  assert.match(asked[0]?.title ?? '', /\(path: src\\é 日本\.txt\)/);
  assert.match(asked[0]?.diff ?? '', /\n-two\n\+"é" & 日本\n/);
  assert.equal(readFileSync(file, 'utf8'), 'one\r\n"é" & 日本\r\n');
  assert.equal(existsSync('denied.txt'), false);
  assert.equal(existsSync('allowed.txt'), true);
}

export const providerChecks = {
  async 'a chat runs on the agy.cmd on PATH, not on one in the project, and goes on after agy has ended'() {
    const sim = installAgy();
    write('agy.cmd', '@echo 9.9.9\r\n');
    const messages: ModelMessage[] = [];
    for (const content of ['é & "日本"', 'again']) {
      const agy = await open();
      messages.push({ role: 'user', content });
      const { text } = await generateText({ model: agy('gemini-3.8-flash'), messages });
      assert.equal(text, `echo: ${content}`);
      messages.push({ role: 'assistant', content: text });
      await agy.close();
      while (sim.starts().some(({ pid }) => pidExists(pid))) await sleep(20);
    }
    assert.equal(new Set(sim.prompts().map(({ conversationId }) => conversationId)).size, 1);
  },

  async 'an agy.exe is found in its install folder'() {
    const sim = createSim({}, { dir: join(homedir(), 'AppData', 'Local', 'agy', 'bin') });
    // Node under another name, which runs the simulator in place of the script that it takes its first argument for.
    const script = join(sim.dir, 'agy-1.mjs');
    const preload = `process.argv.splice(1, 1, ${JSON.stringify(script)}, require('path').basename(process.argv[1]));
      require('module').runMain = () => import(${JSON.stringify(pathToFileURL(script))});`;
    write(join(sim.dir, 'preload.cjs'), preload);
    linkSync(process.execPath, join(sim.dir, 'agy.exe'));
    rmSync(sim.binary);
    const env = { NODE_OPTIONS: `--require ${JSON.stringify(join(sim.dir, 'preload.cjs'))}` };
    assert.equal(await ask({ env }), 'echo: hello');
  },

  async 'a stop ends the turn, and the next call works'() {
    const sim = installAgy({ rules: [{ when: 'wait', steps: [{ mark: 'busy' }, { hang: true }] }] });
    const model = (await open())('gemini-3.8-flash');
    const stop = new AbortController();
    void sim.marked('busy').then(() => stop.abort());
    await assert.rejects(generateText({ model, prompt: 'wait', abortSignal: stop.signal }), { name: 'AbortError' });
    assert.match((await generateText({ model, prompt: 'hello' })).text, /^echo: hello/);
  },

  'the hook decides about edits and commands over ACP': () => hookHolds('acp'),
  'the hook decides about edits and commands on headless agy': () => hookHolds('headless'),

  async 'the answer waits for a command in the background'() {
    installAgy(always({ run: 'node -e "setTimeout(Date, 500)"', waitMs: 0 }, { say: 'Built.' }));
    assert.match(await ask({ permissions: 'allow' }), /Built\.$/);
  },

  async 'arguments reach a .bat file as text'() {
    const sim = installAgy(always({ json: { name: 'x' } }));
    const binary = join(sim.dir, 'start agy.bat');
    renameSync(sim.binary, binary);
    const description = 'a" & echo x> run.txt & "b | c ^ !OS! <d> \\';
    const schema = { type: 'object', description, properties: { name: { type: 'string' } } } as const;
    const model = (await open({ binary, transport: 'headless' }))('gemini-3.8-flash');
    await generateText({ model, prompt: 'go', output: Output.object({ schema: jsonSchema(schema) }) });
    const argv = sim.starts('headless')[0]?.argv ?? [];
    assert.equal(JSON.parse(argv[argv.indexOf('--json-schema') + 1] ?? '').description, description);
    assert.equal(argv[argv.indexOf('--add-dir') + 1], process.cwd());
  },

  async "agy calls the caller's tool through a named pipe"() {
    installAgy(always({ mcp: 'shout', args: { word: 'é' } }, { sayResult: true }));
    const inputSchema = jsonSchema<{ word: string }>({ type: 'object' });
    const tools = { shout: tool({ description: 'Shouts', inputSchema, execute: ({ word }) => word.toUpperCase() }) };
    const model = (await open({ tools: 'both', automation: true }))('gemini-3.8-flash');
    assert.equal((await generateText({ model, prompt: 'go', tools, stopWhen: stepCountIs(3) })).text, 'É');
  },

  async "an account has the user's rules and its own key, and no other account's in any letter case"() {
    const sim = installAgy();
    write(join(homedir(), '.gemini', 'GEMINI.md'), 'Be brief.');
    Object.assign(process.env, { WORK_KEY: 'made-up-work-key', OTHER_KEY: 'made-up-other-key' });
    const work = { auth: 'api-key', apiKeyEnv: 'WORK_KEY' } as const;
    const accounts = { work, other: { ...work, apiKeyEnv: 'other_key' } };
    assert.equal(await ask({ accounts }, 'work/gemini-3.8-flash'), 'echo: hello');
    const { env = {}, argv = [] } = sim.starts('acp')[0] ?? {};
    assert.equal(env.GEMINI_API_KEY, 'made-up-work-key');
    assert.equal(env.OTHER_KEY, undefined);
    const agyDir = argv.find((arg) => arg.startsWith('--gemini_dir='))?.split('=')[1] ?? '';
    assert.match(readFileSync(join(agyDir, 'GEMINI.md'), 'utf8'), /^Be brief\./);
  },
};
