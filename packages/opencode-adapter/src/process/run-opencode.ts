import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { loadSpawn } from '@opencode-agy/engine';

export interface OpenCodeOutput {
  ended: 'done' | 'failed' | 'timed-out';
  stdout: string;
  stderr: string;
}

/** Runs it with project configs off, and by default in an empty folder, because in a project it runs that project's code. */
export async function runOpenCode(
  path: string,
  args: string[],
  more: NodeJS.ProcessEnv = {},
  directory?: string,
): Promise<OpenCodeOutput> {
  const spawn = await loadSpawn();
  const empty = mkdtempSync(join(tmpdir(), 'opencode-agy-'));
  const cwd = directory ?? empty;
  const env: NodeJS.ProcessEnv = {
    ...process.env,
    ...more,
    PWD: cwd,
    OPENCODE_DISABLE_PROJECT_CONFIG: '1',
    OPENCODE_CONFIG_PROJECT_DISABLE: '1',
  };
  for (const name of ['OPENCODE_CONFIG', 'OPENCODE_CONFIG_DIR']) if (env[name]) env[name] = resolve(env[name]);
  try {
    const child = spawn(path, args, { cwd, env, timeout: 60_000, windowsHide: true });
    const output = { stdout: '', stderr: '' };
    child.stdin.end();
    for (const name of ['stdout', 'stderr'] as const)
      child[name].setEncoding('utf8').on('data', (text: string) => (output[name] += text));
    const code = await new Promise((done) => {
      // After a timeout, something that it started may still hold its output open.
      child
        .on('error', done)
        .on('close', done)
        .on('exit', () => child.killed && done(undefined));
    });
    for (const stream of [child.stdout, child.stderr]) stream.destroy();
    return { ended: child.killed ? 'timed-out' : code === 0 ? 'done' : 'failed', ...output };
  } finally {
    rmSync(empty, { recursive: true, force: true, maxRetries: 3 });
  }
}
