import { execFile } from 'node:child_process';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';

export interface OpenCodeOutput {
  ended: 'done' | 'failed' | 'timed-out';
  stdout: string;
  stderr: string;
}

/** Runs it in an empty folder with project configs off, because in a project it runs that project's code. */
export async function runOpenCode(path: string, args: string[], more: NodeJS.ProcessEnv = {}): Promise<OpenCodeOutput> {
  const cwd = mkdtempSync(join(tmpdir(), 'opencode-agy-'));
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
  try {
    return await new Promise((done) => {
      const options = { cwd, env, shell, timeout: 60_000 };
      const child = execFile(shell ? `"${path}"` : path, args, options, (error, stdout, stderr) =>
        done({ ended: child.killed ? 'timed-out' : error ? 'failed' : 'done', stdout, stderr }),
      );
      child.stdin?.end();
    });
  } finally {
    rmSync(cwd, { recursive: true, force: true, maxRetries: 3 });
  }
}
