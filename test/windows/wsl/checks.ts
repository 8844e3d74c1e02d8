import assert from 'node:assert/strict';
import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, mkdirSync, readFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { join, resolve } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { createSim, type Scenario } from '@opencode-agy/agy-sim';
import { type Action, guestOf, handOver, type Step } from '@opencode-agy/engine';
import { generateText, jsonSchema, stepCountIs, tool } from 'ai';
import { obedient } from '../../../packages/cli/test/obedient.ts';
import type { AgyPermissionRequest } from '../../../packages/opencode-adapter/src/public.d.ts';
import { needsOf } from '../../../packages/opencode-adapter/src/rules/needs.ts';
import { planModeEffect } from '../../../packages/opencode-adapter/src/rules/plan-mode.ts';
import { describeSkills } from '../../../packages/opencode-adapter/src/skills/describe-skills.ts';
import { ask, open } from '../provider.ts';
import { always, runCommand, write } from '../user.ts';

const wsl = { distro: 'Ubuntu' };
const linuxRoot = process.argv[4];
const linuxHome = `${linuxRoot}/home/Ubuntu`;
const inLinux = (path: string) => `${linuxRoot}/drives/d${resolve(path).slice(2).replaceAll('\\', '/')}`;
const onShare = (path: string) => join('\\\\wsl.localhost\\Ubuntu', path);
const inGuest = (...args: string[]) => spawnSync('wsl.exe', ['~', '-d', 'Ubuntu', '--exec', ...args]);
const configure = (options: object, folder = join(homedir(), '.config', 'opencode')) =>
  write(join(folder, 'opencode.json'), JSON.stringify({ provider: { agy: { options } } }));

/** Turns wsl.exe, which is Node, into the stand-in. */
function installAgy(scenario: Scenario = {}) {
  process.env.NODE_OPTIONS = '--require N:/wsl-exe.js';
  return createSim(scenario, { dir: onShare(`${linuxHome}/.local/bin`) });
}

/** Windows cannot follow a link that Linux has made. Wine can, unless it leads to no file yet. */
const linkOut = (path: string) => inGuest('ln', '-s', `${linuxHome}/escaped.txt`, inLinux(path));

/** A command that notes its process id, and runs on. */
const server = { run: 'echo $$ > pid; exec sleep 600', waitMs: 0, daemon: true };
async function serverPid() {
  while (!existsSync('pid') || !readFileSync('pid', 'utf8')) await sleep(50);
  return readFileSync('pid', 'utf8').trim();
}
const isRunning = (pid: unknown) => /^[^Z]/.test(inGuest('ps', '-o', 'stat=', '-p', String(pid)).stdout.toString());

/** The simulator asks about nothing, so only the hook can stop a step. */
async function hookHolds(transport: 'acp' | 'headless') {
  write('Src/é.txt', 'one\ntwo\n');
  installAgy({
    ...always(
      { edit: inLinux('Src/é.txt'), from: 'two', to: 'three', verbatim: true },
      { run: 'echo no > denied.txt' },
      { run: 'echo "$(uname)" > allowed.txt' },
      { write: `${linuxHome}/denied.txt`, content: 'no' },
      { say: 'done' },
    ),
    asks: 'nothing',
  });
  const asked: AgyPermissionRequest[] = [];
  const onPermission = (request: AgyPermissionRequest) => asked.push(request) % 2 === 1;
  assert.match(await ask({ wsl, transport, onPermission }), /^done/);
  assert.deepEqual(
    asked.map(({ permissions }) => permissions),
    [['edit'], ['bash'], ['bash'], ['edit', 'external_directory']],
  );
  assert.match(asked[0]?.title ?? '', /\(path: Src\\é\.txt\)/);
  assert.match(asked[0]?.diff ?? '', /\n one\n-two\n\+three\n/);
  assert.equal(readFileSync('Src/é.txt', 'utf8'), 'one\nthree\n');
  assert.equal(existsSync('denied.txt'), false);
  assert.equal(readFileSync('allowed.txt', 'utf8'), 'Linux\n');
  assert.equal(existsSync(onShare(`${linuxHome}/denied.txt`)), false);
}

async function readsWhatIsStaged(transport: 'acp' | 'headless') {
  const sim = installAgy();
  const pdf = { type: 'file', mediaType: 'application/pdf', data: Buffer.from('%PDF-1.4') } as const;
  const content = [{ type: 'text', text: 'long '.repeat(50_000) } as const, pdf];
  await generateText({
    model: (await open({ wsl, transport }))('gemini-3.8-flash'),
    prompt: [{ role: 'user', content }],
  });
  const heard = decodeURIComponent(JSON.stringify(sim.prompts()));
  const staged = inLinux(join(homedir(), '.local', 'state', 'opencode-agy', 'staged'));
  const files = heard.split(staged).flatMap((rest) => /^\/[\w-]+\/[\w-]+\.(txt|pdf)/.exec(rest)?.[0] ?? []);
  assert.equal(new Set(files).size, 2, heard);
  for (const file of files) assert.equal(inGuest('test', '-f', staged + file).status, 0);
}

export const wslChecks = {
  async "agy gets Linux's paths, its account's key, and only the variables that are meant for it"() {
    const sim = installAgy();
    mkdirSync(join(homedir(), 'more'));
    Object.assign(process.env, { WORK_KEY: 'made-up-key', OF_WINDOWS: 'no', SHARED: 'yes', WSLENV: 'SHARED:WORK_KEY' });
    const accounts = { work: { auth: 'api-key', apiKeyEnv: 'WORK_KEY' } } as const;
    const options = { wsl, accounts, addDirs: [join(homedir(), 'more')], env: { MINE: 'é "a" $b' } };
    assert.equal(await ask(options, 'work/gemini-3.8-flash'), 'echo: hello');
    const { env = {}, argv = [] } = sim.starts('acp')[0] ?? {};
    assert.equal(env.GEMINI_API_KEY, 'made-up-key');
    assert.equal(env.MINE, 'é "a" $b');
    assert.equal(env.SHARED, 'yes');
    assert.equal(env.WORK_KEY, undefined);
    assert.equal(env.OF_WINDOWS, undefined);
    assert.equal(argv[argv.indexOf('--add-dir') + 1], inLinux(join(homedir(), 'more')));
    assert.ok(existsSync(join(homedir(), '.local/state/opencode-agy/accounts/work/gemini/antigravity-cli/brain')));
  },

  'the hook decides about edits and commands over ACP': () => hookHolds('acp'),
  'the hook decides about edits and commands on headless agy': () => hookHolds('headless'),
  'a long message and a PDF are files that agy can open, over ACP': () => readsWhatIsStaged('acp'),
  'a long message and a PDF are files that agy can open, on headless agy': () => readsWhatIsStaged('headless'),

  async "a subagent's steps are judged, a plan needs no verdict, and the answer waits for a background command"() {
    installAgy(
      always(
        { artifact: 'implementation_plan.md', content: 'The plan.' },
        { subagent: 'Write it', steps: [{ write: 'child.txt', content: 'no' }, { say: 'Tried.' }] },
        { run: 'sleep 1', waitMs: 0 },
        { say: 'Built.' },
      ),
    );
    const asked: string[] = [];
    const onPermission = ({ title }: AgyPermissionRequest) => asked.push(title) > 0 && !title.includes('child.txt');
    assert.match(await ask({ wsl, onPermission }), /Built\./);
    assert.match(asked.join('\n'), /\(path: child\.txt\)/);
    assert.doesNotMatch(asked.join('\n'), /implementation_plan/);
    assert.equal(existsSync('child.txt'), false);
  },

  async "a step cannot leave the project by Linux's link, or touch the hook"() {
    const channel = inLinux(join(homedir(), '.local', 'state', 'opencode-agy', 'channel'));
    installAgy({
      ...always(
        { write: 'link', content: 'no' },
        { write: `${channel}/a.txt`, content: 'no' },
        { run: 'rm -r ../.local/state/opencode-agy/channel' },
        { sayResult: 'all' },
      ),
      asks: 'nothing',
    });
    linkOut('link');
    const answer = await ask({ wsl, permissions: 'allow' });
    assert.ok(answer.includes(`Use ${linuxHome}/escaped.txt.`), answer);
    assert.equal(existsSync(onShare(`${linuxHome}/escaped.txt`)), false);
    assert.equal(answer.match(/belongs to the program that runs you/g)?.length, 2, answer);
  },

  async "a project's own hooks are judged, even behind Linux's link"() {
    const sim = installAgy();
    write(onShare(`${linuxHome}/escaped.txt`), JSON.stringify({ mine: { Stop: [{ command: 'true' }] } }));
    mkdirSync('.agents');
    // Each process has its own /proc/self, so Wine cannot follow this link. Linux's side starts in the home folder.
    inGuest('ln', '-s', '/proc/self/cwd/escaped.txt', inLinux('.agents/hooks.json'));
    assert.equal(existsSync('.agents/hooks.json'), false);
    await assert.rejects(ask({ wsl }), /agy would start the programs in this project's .*escaped\.txt/);
    assert.deepEqual(sim.prompts(), []);
  },

  "rules read a command as bash does, with Linux's paths"() {
    installAgy();
    linkOut('link');
    const [directory, guest] = [process.cwd(), guestOf({ wsl })];
    const place = { hostVersion: 1, directory, worktree: directory, workdir: directory, guest } as const;
    const stepOf = (action: Action) => ({ action, input: {}, directory }) as Step;
    const command = (line: string) => stepOf({ kind: 'command', command: line });
    const outside = (line: string) => needsOf(command(line), place).find(({ permission }) => permission !== 'bash');
    const [need] = needsOf(command('echo a\\; b "$(rm x)"'), place);
    assert.deepEqual(need?.patterns, ['echo a\\; b "$(rm x)"', 'rm x']);
    assert.equal(need?.alwaysAsks, undefined);
    assert.equal(outside(`cat "${inLinux('.')}/a:b.txt" > /dev/null`), undefined);
    assert.deepEqual(outside(`cat ${linuxRoot}/drives/d/other/a`)?.patterns, ['D:/other/*']);
    for (const line of ['cat ~/a', 'echo a > link']) {
      // The prompt has Wine's own name for the share, which is a drive.
      assert.ok(outside(line)?.patterns[0]?.endsWith(`${linuxHome}/*`), line);
      assert.deepEqual(needsOf(command(line), place).at(-1)?.patterns, [`//wsl.localhost/Ubuntu${linuxHome}/*`], line);
    }
    assert.equal(planModeEffect(command(`cd "${inLinux('.')}" && git log | sort -r`), place), 'allow');
    for (const line of ['cd ~ && git log', 'gci']) assert.equal(planModeEffect(command(line), place), 'ask', line);
    const config = stepOf({ kind: 'edit', path: onShare(`${linuxHome}/.gemini/config/hooks.json`) });
    assert.ok(needsOf(config, place).some(({ permission }) => permission === 'bash'));
    const skill = { id: 'a', name: 'a', description: 'A', path: resolve('a', 'SKILL.md') };
    assert.ok(describeSkills([skill], guest)?.includes(`(${inLinux(skill.path)})`));
  },

  async "agy calls the caller's tool"() {
    installAgy(always({ mcp: 'shout', args: { word: 'é' } }, { sayResult: true }));
    const inputSchema = jsonSchema<{ word: string }>({ type: 'object' });
    const tools = { shout: tool({ description: 'Shouts', inputSchema, execute: ({ word }) => word.toUpperCase() }) };
    const model = (await open({ wsl, tools: 'both', automation: true }))('gemini-3.8-flash');
    assert.equal((await generateText({ model, prompt: 'go', tools, stopWhen: stepCountIs(3) })).text, 'É');
  },

  async 'closing ends an agy that ignores it, and its commands'() {
    const sim = installAgy({ ...always(server, { say: 'Serving.' }), ignoreSigterm: true, neverExits: true });
    const agy = await open({ wsl, permissions: 'allow' });
    await generateText({ model: agy('gemini-3.8-flash'), prompt: 'go' });
    const pid = await serverPid();
    assert.equal(isRunning(pid), true);
    await agy.close();
    assert.equal(isRunning(pid), false);
    assert.equal(isRunning(sim.starts('acp')[0]?.pid), false);
  },

  async "agy's commands end when its host exits, or at the next start if the host was killed"() {
    if (process.env.HOST_ENDS) {
      process.chdir(process.env.PROJECT ?? '');
      await ask({ wsl, permissions: 'allow', stateDir: resolve('..', 'state') });
      await serverPid();
      return process.env.HOST_ENDS === 'killed' ? process.kill(process.pid, 'SIGKILL') : process.exit();
    }
    const sim = installAgy(always(server, { say: 'Serving.' }));
    async function host(HOST_ENDS: string) {
      write('pid', '');
      const env = { ...process.env, HOST_ENDS, PROJECT: process.cwd() };
      await once(spawn(process.execPath, process.argv.slice(1), { env }), 'exit');
      return readFileSync('pid', 'utf8').trim();
    }
    assert.equal(isRunning(await host('exits')), false);
    const pid = await host('killed');
    // The command is then no child of agy's any more.
    inGuest('/bin/sh', '-c', `kill -KILL ${sim.starts('acp').at(-1)?.pid}`);
    assert.equal(isRunning(pid), true);
    sim.script({ rules: [] });
    await ask({ wsl, stateDir: resolve('..', 'state') });
    assert.equal(isRunning(pid), false);
  },

  async 'what cannot work is refused by name'() {
    const sim = installAgy();
    await assert.rejects(ask({ wsl: { distro: 'Debian' } }), /"Debian" cannot be used \(There is no distribution with/);
    await assert.rejects(ask({ wsl: { distro: 'NoInterop' } }), /"NoInterop" cannot start Windows programs/);
    await assert.rejects(ask({ wsl: { distro: 'NoAgy' } }), /agy was not found in the WSL distribution "NoAgy"/);
    await assert.rejects(ask({ wsl, binary: 'C:\\agy.exe' }), /"binary" to its Linux path/);
    for (const directory of [onShare(linuxHome), 'C:\\my app'])
      await assert.rejects(ask({ wsl, directory }), /is not on a Windows drive that "Ubuntu" has mounted/);
    await assert.rejects(ask({ wsl, addDirs: ['C:\\my app'] }), /cannot use C:\\my app/);
    assert.deepEqual(sim.prompts(), []);
    const holder = { config: { wsl } } as Parameters<typeof handOver>[0];
    await assert.rejects(handOver(holder, {} as never), /agy's own terminal does not work with the option "wsl"/);
    configure({ wsl });
    assert.throws(() => runCommand('sync', '--yes'), /`sync` does not work with the option "wsl"/);
    assert.throws(() => runCommand('conversations', 'list'), /conversations does not work with the option "wsl"/);
    configure({ wsl: { distro: 'Debian' } });
    assert.throws(() => runCommand('doctor'), /"Debian" cannot be used[\s\S]*State folder/);
  },

  "the command does not start WSL on a project's word"() {
    const sim = installAgy();
    configure({ wsl }, '.');
    assert.throws(() => runCommand('models'), /wsl: .*Ubuntu[\s\S]*Going on without the project's agy options/);
    assert.deepEqual(sim.starts(), []);
  },

  'setup and doctor --live pass on an agy that does as it is told'() {
    installAgy({ rules: Object.entries(obedient).map(([when, steps]) => ({ when, steps })) });
    configure({ wsl });
    runCommand('setup', '--yes');
    const findings: Record<string, string>[] = JSON.parse(runCommand('doctor', '--live', '--yes', '--json'));
    assert.match(findings.find(({ name }) => name === 'agy')?.detail ?? '', /\/agy in WSL \(Ubuntu\)$/);
    assert.equal(findings.find(({ name }) => name === 'Subagent')?.status, 'ok');
    assert.deepEqual(
      findings.filter(({ name = '', status }) => status !== 'ok' && !/^(OpenCode|Models)$/.test(name)),
      [],
    );
  },
};
