import { execFile } from 'node:child_process';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { isAtLeast } from '@opencode-agy/engine';
import which from 'which';
import { engines } from '../../../../package.json';
import type { Finding } from '../doctor/finding.ts';
import { shortPath } from '../terminal/output.ts';

interface OpenCode {
  path: string;
  version: string;
}

export async function findOpenCode(): Promise<OpenCode | undefined> {
  const names = ['opencode', join(homedir(), '.opencode', 'bin', 'opencode')];
  const path = names.map((name) => which.sync(name, { nothrow: true })).find(Boolean);
  if (!path) return undefined;
  // npm installs a .cmd file on Windows, which only a shell can run.
  const shell = process.platform === 'win32';
  const running = promisify(execFile)(shell ? `"${path}"` : path, ['--version'], { shell, timeout: 30_000 });
  const version = /\d+\.\d+\.\d+/.exec((await running.catch(() => undefined))?.stdout ?? '')?.[0];
  return version ? { path, version } : undefined;
}

/** OpenCode 2 finds a plugin's TUI entry by itself. */
export const needsTuiEntry = (host: OpenCode | undefined): boolean => !host || !isAtLeast(host.version, '2.0.0');

export function describeOpenCode(host: OpenCode | undefined): Finding {
  const name = 'OpenCode';
  const minimum = engines.opencode.replace('>=', '');
  if (!host) {
    const fix = 'Install it from https://opencode.ai, unless you use only the desktop app.';
    return { name, status: 'warn', detail: 'not found on PATH', fix };
  }
  if (isAtLeast(host.version, minimum))
    return { name, status: 'ok', detail: `${host.version}, ${shortPath(host.path)}` };
  return { name, status: 'fail', detail: `${host.version} is older than ${minimum}`, fix: 'Run `opencode upgrade`.' };
}
