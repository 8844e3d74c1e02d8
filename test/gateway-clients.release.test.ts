// The real Claude Code, Codex and pi, on the simulator.
import './private-home.ts';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { describe, expect, test } from 'vitest';
import type { Sim, Step } from '../packages/agy-sim/src/index.ts';
import { installClients, userWithClients } from './gateway/clients.ts';

const programs = await installClients();
const model = 'gemini-3.8-flash';
const command = 'echo ran >> shell.txt; cat shell.txt';
const patch = "apply_patch <<'P'\n*** Begin Patch\n*** Add File: edit.txt\n+edited\n*** End Patch\nP";

interface Script {
  shell(command: string): Step;
  edit(project: string): Step;
  args(prompt: string, resumes: boolean): string[];
  /** Words of its request for a summary. */
  compaction: string;
}

const pi: Script = {
  shell: (command) => ({ mcp: 'bash', args: { command } }),
  edit: () => ({ mcp: 'write', args: { path: 'edit.txt', content: 'edited\n' } }),
  args: (prompt, resumes) => [...(resumes ? ['-c'] : []), '-p', prompt],
  compaction: 'checkpoint',
};

const scripts: Record<string, Script> = {
  claude: {
    shell: (command) => ({ mcp: 'Bash', args: { command } }),
    edit: (project) => ({ mcp: 'Write', args: { file_path: join(project, 'edit.txt'), content: 'edited\n' } }),
    args: (prompt, resumes) => ['--allowedTools=Bash,Write', ...pi.args(prompt, resumes)],
    compaction: 'CRITICAL: Respond with TEXT ONLY',
  },
  codex: {
    shell: (cmd) => ({ mcp: 'exec_command', args: { cmd } }),
    edit: () => ({ mcp: 'exec_command', args: { cmd: patch } }),
    args: (prompt, resumes) => [
      ...['exec', '--skip-git-repo-check', '-s', 'workspace-write'],
      ...(resumes ? ['resume', '--last'] : []),
      prompt,
    ],
    compaction: 'CONTEXT CHECKPOINT',
  },
  pi,
};

async function setUp({ shell, edit, compaction }: Script) {
  const user = await userWithClients(programs, {});
  // A stopped sandbox would otherwise leave an empty .git in the system's temporary folder.
  user.writeHome('.codex/config.toml', 'analytics.enabled = false\nsandbox_workspace_write.exclude_slash_tmp = true\n');
  user.writeHome('.pi/agent/settings.json', '{"compaction":{"keepRecentTokens":1}}');
  user.sim.script({
    rules: [
      { when: 'TASK', steps: [{ think: 'Plan.' }, shell(command), edit(user.project), { say: 'All done' }] },
      { when: 'SECOND', steps: [{ say: 'Second answer' }] },
      { when: 'HANG', steps: [{ say: 'Begun' }, { mark: 'hanging' }, { hang: true }] },
      { when: 'THIRD', steps: [{ say: 'Third answer' }] },
      { when: 'GROW', steps: [shell('echo one'), { context: 250_000 }, shell('echo two'), { say: 'Grown' }] },
      { when: compaction, steps: [{ say: '<summary>The gist</summary>' }] },
      { when: 'The new message follows', steps: [{ say: 'Went on' }] },
      { when: 'SPENT', steps: [{ fail: 'RESOURCE_EXHAUSTED (code 429): Resource has been exhausted.' }] },
      { when: 'LAST', steps: [{ say: 'Last answer' }] },
    ],
  });
  return { ...user, file: (name: string) => readFileSync(join(user.project, name), 'utf8') };
}

/** The prompts that put `word` to agy, rather than quote it in a record of the chat. */
const asked = (sim: Sim, word: string) =>
  sim
    .prompts()
    .filter(({ text }) =>
      text.replace(/<chat_history>.*<\/chat_history>|^# Conversation.*|<conversation>.*/s, '').includes(word),
    );

describe.each(Object.entries(scripts))('launch %s', (name, script) => {
  async function launcher() {
    const user = await setUp(script);
    const log = join(user.home, 'gateway.log');
    const launch = (prompt: string, resumes = true) =>
      user.start('opencode-agy', [
        'launch',
        name,
        '--model',
        model,
        '--log',
        log,
        '--',
        ...script.args(prompt, resumes),
      ]);
    return { ...user, launch, log: () => readFileSync(log, 'utf8') };
  }

  test('runs a command, edits a file, resumes and is stopped, in one conversation', async () => {
    const { launch, sim, file, log, writeHome, home } = await launcher();
    const settings = '{"env":{"ANTHROPIC_MODEL":"mine"}}';
    writeHome('.claude/settings.json', settings);
    expect(await launch('TASK', false).output()).toContain('All done');
    expect(file('shell.txt')).toBe('ran\n');
    expect(file('edit.txt')).toBe('edited\n');
    expect(await launch('SECOND').output()).toContain('Second answer');
    const stopped = launch('HANG');
    await sim.marked('hanging');
    stopped.child.kill('SIGINT');
    await stopped.output();
    expect(await launch('THIRD').output()).toContain('Third answer');
    for (const word of ['TASK', 'SECOND', 'HANG', 'THIRD']) expect(asked(sim, word), word).toHaveLength(1);
    expect(log()).not.toContain('re-seeded');
    expect(new Set(sim.prompts().map(({ conversationId }) => conversationId)).size).toBe(1);
    expect(readFileSync(join(home, '.claude/settings.json'), 'utf8')).toBe(settings);
  });

  test('shows why agy has failed, and agy hears the prompt once', async () => {
    const { launch, sim } = await launcher();
    expect(await launch('SPENT', false).output()).toContain('Google is throttling this account');
    expect(sim.prompts()).toHaveLength(1);
  });

  test('compacts when agy reports a full context, and goes on from the summary', async () => {
    const { launch, sim, log } = await launcher();
    await launch('GROW', false).output();
    expect(await launch('LAST').output()).toContain('Last answer');
    const last = asked(sim, 'LAST');
    expect(last).toHaveLength(1);
    expect(asked(sim, 'GROW')).toHaveLength(1);
    const afterwards = sim.prompts().filter(({ conversationId }) => conversationId === last[0]?.conversationId);
    expect(afterwards[0]?.text).toContain('The gist');
    expect(log().match(/re-seeded.*/g)).toEqual(['re-seeded: the client has compacted the chat']);
  });
});

test("Claude Code's own settings send neither the chat to a proxy nor a subagent to another model", async () => {
  const { start, sim, writeHome, file } = await setUp(scripts.claude as Script);
  const env = { no_proxy: 'corp.example', CLAUDE_CODE_SUBAGENT_MODEL: 'claude-haiku-5-5' };
  writeHome('.claude/settings.json', JSON.stringify({ env }));
  const subagent = { description: 'Help', prompt: 'CHILD', run_in_background: false };
  sim.script({
    rules: [
      { when: 'PARENT', steps: [{ mcp: 'Agent', args: subagent }, { sayResult: true }] },
      { when: 'CHILD', steps: [{ mcp: 'Bash', args: { command: 'printenv no_proxy > list.txt' } }, { say: 'Helped' }] },
    ],
  });
  const args = ['launch', 'claude', '--', '--allowedTools=Agent,Bash', '-p', 'PARENT'];
  expect(await start('opencode-agy', args).output()).toContain('Helped');
  expect(file('list.txt')).toBe('corp.example,127.0.0.1\n');
});

test.each([
  ['claude', 'Claude Code', 'CLAUDE_CODE_MAX_CONTEXT_TOKENS='],
  ['codex', 'Codex', 'model_context_window='],
])('the lines that serve prints run %s, with the size of the context', async (name, title, size) => {
  const script = scripts[name] as Script;
  const { start } = await setUp(script);
  let printed = '';
  for await (const line of createInterface(start('opencode-agy', ['serve', '--port', '0']).child.stdout)) {
    printed += `${line}\n`;
    if (line.includes('launch')) break;
  }
  const section = (heading: string) => printed.split(`\n${heading}\n`)[1]?.split('\n\n')[0];
  expect(section(title)).toContain(size);
  const lines = `${section('For every client')}\n${section(title)} ${script.args('SECOND', false).join(' ')}`;
  expect(await start('sh', ['-c', lines]).output()).toContain('Second answer');
});

test.each(['anthropic-messages', 'openai-responses', 'openai-completions'])('pi speaks %s to serve', async (api) => {
  const { start, sim, file, writeHome, stateDir } = await setUp(pi);
  const [first] = await once(createInterface(start('opencode-agy', ['serve', '--port', '0']).child.stdout), 'line');
  const url = /http[^,]+/.exec(first)?.[0];
  const agy = {
    ...{ api, baseUrl: api === 'anthropic-messages' ? url : `${url}/v1` },
    apiKey: readFileSync(join(stateDir, 'gateway.key'), 'utf8'),
    models: [{ id: model, reasoning: true, compat: { sendSessionAffinityHeaders: true } }],
  };
  writeHome('.pi/agent/models.json', JSON.stringify({ providers: { agy } }));
  const run = (prompt: string, resumes: boolean) =>
    start('pi', ['--model', `agy/${model}`, ...pi.args(prompt, resumes)], { NO_PROXY: '127.0.0.1' }).output();
  expect(await run('TASK', false)).toContain('All done');
  expect(file('shell.txt')).toBe('ran\n');
  expect(file('edit.txt')).toBe('edited\n');
  expect(await run('SECOND', true)).toContain('Second answer');
  expect(sim.prompts().map(({ text }) => text)).toEqual(['TASK', 'SECOND']);
});
