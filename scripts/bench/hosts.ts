import { spawnSync } from 'node:child_process';
import { cpSync, mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { createSim } from '@opencode-agy/agy-sim';
import { createSandbox, type Host, hasTmux, hosts, startOtherProvider, type Tui } from '../../test/harness/index.ts';
import { interleave, print, report, timed } from './report.ts';

export async function start(): Promise<void> {
  for (const host of hosts) await startUp(host);
}

export async function screen(): Promise<void> {
  if (!hasTmux) return void print('\nThe screen is not timed, because tmux is missing.');
  for (const host of hosts) await enterToText(host);
}

export async function cli(): Promise<void> {
  const env = { ...process.env, AGY_PATH: createSim().binary };
  const program = fileURLToPath(new URL('../../dist/cli.js', import.meta.url));
  const run =
    (...args: string[]) =>
    (): Promise<number> =>
      timed(() => {
        if (spawnSync(process.execPath, args, { env, cwd: process.env.HOME }).status !== 0)
          throw new Error(`${args} failed.`);
      });
  const commands = Object.fromEntries(
    ['--help', 'models', 'status'].map((command) => [`opencode-agy ${command}`, run(program, command)]),
  );
  report('The command line', await interleave(30, { 'bare Node': run('-e', ''), ...commands }));
}

async function startUp(host: Host): Promise<void> {
  const sim = createSim();
  const empty = join(sim.dir, 'empty-plugin');
  mkdirSync(empty);
  writeFileSync(
    join(empty, 'package.json'),
    JSON.stringify({ name: 'empty', type: 'module', exports: { './server': './server.js' } }),
  );
  writeFileSync(join(empty, 'server.js'), "export default { id: 'empty', server: async () => ({}), setup() {} };");
  // OpenCode 2 scans every file of a plugin that is not in node_modules, to reload it when one changes.
  const installed = join(sim.dir, 'node_modules', 'opencode-agy-provider');
  for (const name of ['dist', 'package.json'])
    cpSync(new URL(`../../${name}`, import.meta.url), join(installed, name), { recursive: true });
  const other = await startOtherProvider();
  const boxes = {
    'no plugin': await createSandbox(host, { other, plugin: false }),
    'an empty plugin': await createSandbox(host, { other, plugin: empty }),
    'ours, installed': await createSandbox(host, { other, plugin: installed, options: { binary: sim.binary } }),
    'ours, from a clone': await createSandbox(host, { other, options: { binary: sim.binary } }),
  };
  const measures = Object.entries(boxes).map(([name, box]) => [name, () => timed(() => box.run(['models']))]);
  report(`${host.name}: \`opencode models\``, await interleave(15, Object.fromEntries(measures)));
  print(`\nagy was started ${sim.starts().length} time(s) in all, for: ${sim.starts().map(({ mode }) => mode)}.`);
  await Promise.all([other.close(), ...Object.values(boxes).map((box) => box.close())]);
}

/** Beside a provider on loopback that answers at once, which shows the host's own share. */
async function enterToText(host: Host): Promise<void> {
  const sim = createSim();
  const other = await startOtherProvider();
  const options = { binary: sim.binary, limits: { interactive: { maxPerWindow: 0 } } };
  const setups = [
    ['ours', 'agy/gemini-3.8-flash', 'echo'],
    ['an instant HTTP provider', 'other/model', 'other'],
  ] as const;
  const first: Record<string, number[]> = { ours: [], 'an instant HTTP provider': [] };
  const later = structuredClone(first);
  for (let round = 0; round < 3; round++) {
    for (const [name, model, prefix] of setups) {
      const box = await createSandbox(host, { other, options, config: { model } });
      const sessions = (): number => sim.received('request').filter(({ method }) => method === 'session/new').length;
      const before = sessions();
      const tui = await box.tui();
      if (name === 'ours') await sim.until(() => sessions() > before);
      for (let turn = 0; turn < 8; turn++)
        (turn === 0 ? first : later)[name]?.push(await answerTime(tui, `word${turn}`, prefix));
      await box.close();
    }
  }
  await other.close();
  report(`${host.name}: Enter to text on the screen, first message`, first);
  report(`${host.name}: Enter to text on the screen, later messages`, later);
}

async function answerTime(tui: Tui, word: string, prefix: string): Promise<number> {
  await tui.type(word);
  await tui.see(word);
  const ms = await timed(async () => {
    await tui.keys('Enter');
    while (!new RegExp(`^\\s*${prefix}: ${word}`, 'm').test(await tui.screen()));
  });
  while (/esc\s+(to )?interrupt/.test(await tui.screen()));
  return ms;
}
