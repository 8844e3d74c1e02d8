import { homedir } from 'node:os';
import { join } from 'node:path';
import { findPrograms, isAtLeast } from '@opencode-agy/engine';
import { type HostVersion, readConfigSources, runOpenCode } from '@opencode-agy/opencode-adapter';
import { engines } from '../../../../package.json';
import type { Finding } from '../terminal/findings.ts';
import { withTilde } from '../terminal/output.ts';

export interface OpenCode {
  path: string;
  release: string;
}

export async function findOpenCode(): Promise<OpenCode | undefined> {
  const names = ['opencode', join(homedir(), '.opencode', 'bin', 'opencode')];
  const [path] = names.flatMap((name) => findPrograms(name));
  if (!path) return undefined;
  const release = /\d+\.\d+\.\d+/.exec((await runOpenCode(path, ['--version'])).stdout)?.[0];
  return release ? { path, release } : undefined;
}

/** The desktop app puts nothing on PATH. Then keys that only OpenCode 2 reads are the one sign of it. */
export function versionOf(openCode: OpenCode | undefined): HostVersion {
  if (openCode) return isAtLeast(openCode.release, '2.0.0') ? 2 : 1;
  return readConfigSources(process.cwd(), 2).some(({ config }) => config.plugins ?? config.providers) ? 2 : 1;
}

/** OpenCode 2 finds a plugin's TUI entry by itself. */
export const needsTuiEntry = (openCode: OpenCode | undefined): boolean => versionOf(openCode) === 1;

/** OpenCode 2's plugins run in a service, which outlives its window and keeps its environment. */
export const howToRestart = (version: HostVersion): string =>
  version === 1 ? 'Restart OpenCode' : 'Run `opencode service stop`, start OpenCode again';

export function describeOpenCode(openCode: OpenCode | undefined): Finding {
  const name = 'OpenCode';
  const minimum = engines.opencode.replace('>=', '');
  if (!openCode) {
    const fix = 'Install it from https://opencode.ai, unless you use only the desktop app.';
    return { name, status: 'warn', detail: 'not found on PATH', fix };
  }
  const { path, release } = openCode;
  if (isAtLeast(release, minimum)) return { name, status: 'ok', detail: `${release}, ${withTilde(path)}` };
  return { name, status: 'fail', detail: `${release} is older than ${minimum}`, fix: 'Run `opencode upgrade`.' };
}
