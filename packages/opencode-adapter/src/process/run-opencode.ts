import { execFile } from 'node:child_process';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';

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
  // npm installs a .cmd file on Windows, which only a shell can run.
  const shell = process.platform === 'win32';
  const quoted = (word: string): string => (shell ? `"${word}"` : word);
  try {
    return await new Promise((done) => {
      const options = { cwd, env, shell, timeout: 60_000 };
      const child = execFile(quoted(path), args.map(quoted), options, (error, stdout, stderr) =>
        done({ ended: child.killed ? 'timed-out' : error ? 'failed' : 'done', stdout, stderr }),
      );
      child.stdin?.end();
    });
  } finally {
    rmSync(empty, { recursive: true, force: true, maxRetries: 3 });
  }
}
