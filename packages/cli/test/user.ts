import { execFile } from 'node:child_process';
import { mkdirSync, mkdtempSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { delimiter, dirname, join, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import { createSim, type Scenario } from '../../agy-sim/src/index.ts';

export const repository = resolve(fileURLToPath(import.meta.url), '../../../..');
/** What `setup` registers in a clone. */
export const pluginFolder = join(repository, 'dist');
export const cli = join(repository, 'dist', 'cli.js');

export type User = ReturnType<typeof createUser>;

/** A home with a project, the simulator as agy, and an `opencode` that says its version and lists `models`. */
export function createUser(
  scenario: Scenario = {},
  { opencode = '1.19.5', models = 'agy/default', env: more = {} } = {},
) {
  const home = mkdtempSync(join(tmpdir(), 'user-'));
  const project = join(home, 'project');
  const sim = createSim(scenario);
  const PATH = [sim.dir, dirname(process.execPath), '/usr/bin', '/bin'].join(delimiter);
  const env: Record<string, string> = { HOME: home, TMPDIR: join(home, 'tmp'), PATH, TZ: 'UTC', ...more };
  mkdirSync(join(project, '.git'), { recursive: true });
  mkdirSync(join(home, 'tmp'));
  const standIn = `#!/bin/sh\ncase $1 in --version) echo ${opencode};; models) echo ${models};; *) exit 1;; esac\n`;
  writeFileSync(join(sim.dir, 'opencode'), standIn, { mode: 0o755 });
  const configPath = (name = 'opencode.json') => resolve(home, '.config', 'opencode', name);

  function write(content: string | Buffer | object, name?: string) {
    mkdirSync(dirname(configPath(name)), { recursive: true });
    const isRaw = typeof content === 'string' || Buffer.isBuffer(content);
    writeFileSync(configPath(name), isRaw ? content : JSON.stringify(content, null, 2));
  }

  const runIn = (cwd: string, ...args: string[]) =>
    new Promise<{ code: number | null; stdout: string; stderr: string }>((done) => {
      const child = execFile(process.execPath, [cli, ...args], { cwd, env }, (_, stdout, stderr) =>
        done({ code: child.exitCode, stdout, stderr }),
      );
    });

  const run = (...args: string[]) => runIn(project, ...args);
  const read = (name?: string) => readFileSync(configPath(name), 'utf8');
  return {
    ...{ home, project, sim, env, configPath, write, read, run, runIn },
    stateDir: join(home, '.local', 'state', 'opencode-agy'),
    config: (name?: string) => JSON.parse(read(name)),
    setOptions: (options: object) => write({ provider: { agy: { options } } }),
    setProjectOptions: (options: object, folder = project) =>
      write({ provider: { agy: { options } } }, join(folder, 'opencode.json')),
    json: async (...args: string[]) => JSON.parse((await run(...args, '--json')).stdout),
  };
}

export function filesWith(text: string, folder: string): string[] {
  return readdirSync(folder, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map((entry) => join(entry.parentPath, entry.name))
    .filter((path) => readFileSync(path).includes(text));
}
