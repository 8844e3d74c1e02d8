import { execFile } from 'node:child_process';
import { statSync } from 'node:fs';
import { homedir } from 'node:os';
import { isAbsolute, join, resolve } from 'node:path';
import { AgyError } from '../errors/agy-error.ts';
import { orUndefined } from '../errors/or-undefined.ts';
import { isWindows } from '../state/windows.ts';
import type { Guest } from '../wsl/guest.ts';
import { findPrograms, foldersOnPath } from './programs.ts';

export interface Binary {
  path: string;
  /** Where we see it. That is `path`, unless agy runs in WSL. */
  file: string;
  /** Changes when agy is updated. */
  fingerprint: string;
}

/** Each program called agy, best first, until the caller has the one that it wants. */
export async function* findBinaries(configured: string | undefined, guest?: Guest): AsyncGenerator<Binary> {
  if (guest) return yield await findInGuest(guest, configured);
  const named = namedBinary(configured);
  yield* inspectAll(named ? findPrograms(named.path).slice(0, 1) : inUsualPlaces());
  if (!named) yield* inspectAll([await askLoginShell()]);
}

/** `launcher` is the path of the IDE's launcher, if that was all there was. */
export function notFound(configured: string | undefined, launcher?: string): AgyError {
  const named = namedBinary(configured);
  const problem = launcher ? "the Antigravity IDE's launcher, not the CLI" : 'not an executable file';
  const install =
    'Install the Antigravity CLI from https://antigravity.google, or set the option "binary" to its path.';
  return new AgyError({
    kind: 'missing-binary',
    what: 'agy was not found',
    fix: named
      ? `${named.source} names ${named.path}, which is ${problem}. Correct it, or remove it to search PATH.`
      : `${launcher ? `${launcher} is ${problem}. ` : ''}${install}`,
  });
}

export function inspectBinary(path: string): Binary | undefined {
  const info = orUndefined(() => statSync(path));
  return info && { path, file: path, fingerprint: `${path}:${info.size}:${info.mtimeMs}` };
}

async function findInGuest(guest: Guest, configured: string | undefined): Promise<Binary> {
  const { path, file } = await guest.findAgy(configured);
  const binary = inspectBinary(file);
  if (binary) return { ...binary, path };
  // Then it cannot read agy's folder either, which says whose subagent a step is.
  const what = `Windows cannot read the files of the WSL distribution "${guest.distro}", such as ${file}`;
  throw new AgyError({ kind: 'missing-binary', what, fix: 'Run `wsl --shutdown`, and try again.' });
}

const inspectAll = (paths: (string | undefined)[]): Binary[] =>
  paths.flatMap((path) => (path ? (inspectBinary(resolve(path)) ?? []) : []));

function namedBinary(configured: string | undefined): { source: string; path: string } | undefined {
  const { AGY_PATH, AGY_BIN } = process.env;
  const [source, path] =
    Object.entries({ 'The option "binary"': configured, AGY_PATH, AGY_BIN }).find(([, value]) => value) ?? [];
  return source && path ? { source, path } : undefined;
}

/** A program that is started from the desktop has a bare PATH, so look in the install folders too. */
function inUsualPlaces(): string[] {
  const { LOCALAPPDATA } = process.env;
  const ofWindows = LOCALAPPDATA ? [join(LOCALAPPDATA, 'agy', 'bin')] : [];
  const ofSystem = isWindows ? ofWindows : ['/opt/homebrew/bin', '/usr/local/bin'];
  return findPrograms('agy', [...foldersOnPath(), join(homedir(), '.local', 'bin'), ...ofSystem]);
}

function askLoginShell(): Promise<string | undefined> {
  const shell = process.env.SHELL;
  // Git Bash sets SHELL on Windows too, and answers with a path that only it can read.
  if (!shell || isWindows) return Promise.resolve(undefined);
  return new Promise((done) => {
    const child = execFile(
      shell,
      ['-lc', 'command -v agy'],
      { timeout: 2000, killSignal: 'SIGKILL' },
      (error, stdout) => done(error ? undefined : stdout.trim().split('\n').findLast(isAbsolute)),
    );
    child.stdin?.end();
  });
}
