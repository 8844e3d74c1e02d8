import { spawnSync } from 'node:child_process';
import { cpSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { createSim, publishedTiming, type Scenario } from '@opencode-agy/agy-sim';
import {
  createSandbox,
  type Host,
  hasTmux,
  hosts,
  type Sandbox,
  startOtherProvider,
  type Tui,
  v1,
} from '../../test/harness/index.ts';
import { compare, interleave, print, report, type Samples, timed } from './report.ts';

export const hostModel = 'agy/gemini-3.8-flash';
export const noLimits = { interactive: { maxPerWindow: 0 } };
const clone = fileURLToPath(new URL('../../dist', import.meta.url));
const emptyPlugin = `export default { id: 'empty', server: async () => ({}), setup() {} };`;

/** One row for each host. */
export async function onHosts(measure: (host: Host) => Promise<Samples>): Promise<Record<string, Samples>> {
  const rows: Record<string, Samples> = {};
  for (const host of hosts) rows[host.name] = await measure(host);
  return rows;
}

export async function start(): Promise<void> {
  compare('`opencode models`', await onHosts(startUp));
}

export async function screen(): Promise<void> {
  if (!hasTmux) return void print('\nThe screen is not timed, because tmux is missing.');
  compare('Enter to text on the screen', await onHosts(enterToText));
}

/** One prompt from the shell. Beside an agy that starts at once, it shows how much of agy's start the user waits for. */
export async function run(): Promise<void> {
  const other = await startOtherProvider();
  const withAgy = (timing: Scenario['timing']): Promise<Sandbox> =>
    createSandbox(v1, { other, plugin: clone, options: { binary: createSim({ timing }).binary, limits: noLimits } });
  const published = await withAgy('published');
  const startless = await withAgy({ ...publishedTiming, start: 0, firstSession: 0 });
  const answerOnly = await withAgy({ firstText: publishedTiming.firstText });
  const boxes = [published, startless, answerOnly];
  const answer = (box: Sandbox, model: string, wanted: string) => () =>
    timeOutput(box.prompt('hello', { model }), wanted);
  try {
    for (const box of boxes) await listModels(box);
    const samples = await interleave(5, {
      Ours: answer(published, hostModel, 'echo: '),
      'Ours, if agy started at once': answer(startless, hostModel, 'echo: '),
      'Ours, if it also ended at once': answer(answerOnly, hostModel, 'echo: '),
      'Instant provider': answer(startless, 'other/model', 'other: '),
    });
    compare('`opencode run`', { [v1.name]: samples });
  } finally {
    await Promise.all([other.close(), ...boxes.map((box) => box.close())]);
  }
}

export async function cli(): Promise<void> {
  const env = { ...process.env, AGY_PATH: createSim().binary };
  const program = fileURLToPath(new URL('../../dist/cli.js', import.meta.url));
  const node =
    (...args: string[]) =>
    (): Promise<number> =>
      timed(() => {
        if (spawnSync(process.execPath, args, { env, cwd: process.env.HOME }).status !== 0)
          throw new Error(`${args} failed.`);
      });
  const commands = Object.fromEntries(
    ['--help', 'models', 'status'].map((command) => [`opencode-agy ${command}`, node(program, command)]),
  );
  report('The command line', await interleave(20, { 'bare Node': node('-e', ''), ...commands }));
}

async function startUp(host: Host): Promise<Samples> {
  const sim = createSim();
  const installed = join(sim.dir, 'node_modules', 'opencode-agy-provider');
  for (const name of ['dist', 'package.json'])
    cpSync(new URL(`../../${name}`, import.meta.url), join(installed, name), { recursive: true });
  const empty = join(sim.dir, 'node_modules', 'empty-plugin');
  cpSync(installed, empty, { recursive: true });
  writeFileSync(join(empty, 'dist', 'server.js'), emptyPlugin);
  const other = await startOtherProvider();
  const options = { binary: sim.binary };
  const boxes = {
    'No plugin': await createSandbox(host, { other, plugin: false }),
    'A plugin that does nothing': await createSandbox(host, { other, plugin: empty }),
    'Ours, installed': await createSandbox(host, { other, plugin: installed, options }),
    'Ours, from a clone': await createSandbox(host, { other, plugin: clone, options }),
  };
  try {
    for (const box of Object.values(boxes).slice(2)) await listModels(box);
    const measures = Object.entries(boxes).map(([name, box]) => [
      name,
      () => timeOutput(box.run(['models']), 'other/'),
    ]);
    return await interleave(15, Object.fromEntries(measures));
  } finally {
    await Promise.all([other.close(), ...Object.values(boxes).map((box) => box.close())]);
  }
}

/** Puts agy's models on record, as they are after any earlier start that day. */
async function listModels(box: Sandbox): Promise<void> {
  const server = await box.serve();
  await server.models(hostModel);
  await server.stop();
}

/** The time until a program that has just been started ends, having printed what is wanted. */
const timeOutput = (running: ReturnType<Sandbox['run']>, wanted: string): Promise<number> =>
  timed(async () => {
    const { stdout, stderr } = await running;
    if (!stdout.includes(wanted)) throw new Error(`OpenCode did not print "${wanted}":\n${stdout}${stderr}`);
  });

/** Beside a provider on loopback that answers at once, which shows the host's own share. */
async function enterToText(host: Host): Promise<Samples> {
  const sim = createSim();
  const other = await startOtherProvider();
  const options = { binary: sim.binary, limits: noLimits };
  const setups = [
    ['Ours', hostModel, 'echo'],
    ['Instant provider', 'other/model', 'other'],
  ] as const;
  const samples: Samples = {};
  for (const [name, model, prefix] of setups) {
    const box = await createSandbox(host, { other, plugin: clone, options, config: { model } });
    try {
      const tui = await box.tui();
      if (model === hostModel)
        await sim.until((record) => record.type === 'request' && record.method === 'session/new');
      let turn = 0;
      Object.assign(samples, await interleave(7, { [name]: () => answerTime(tui, `word${turn++}`, prefix) }));
    } finally {
      await box.close();
    }
  }
  await other.close();
  return samples;
}

async function answerTime(tui: Tui, word: string, prefix: string): Promise<number> {
  await tui.type(word);
  const ms = await timed(async () => {
    await tui.keys('Enter');
    while (!new RegExp(`^\\s*${prefix}: ${word}`, 'm').test(await tui.screen()));
  });
  while (/esc\s+(to )?interrupt/.test(await tui.screen()));
  return ms;
}
