import { execFile } from 'node:child_process';
import { statSync } from 'node:fs';
import { homedir } from 'node:os';
import { delimiter, isAbsolute, join, resolve } from 'node:path';
import which from 'which';
import { AgyError } from '../errors/agy-error.ts';
import { orUndefined } from '../errors/or-undefined.ts';

export interface Binary {
  path: string;
  /** Changes when agy is updated. */
  fingerprint: string;
}

export async function findBinary(configured: string | undefined): Promise<Binary> {
  const { AGY_PATH, AGY_BIN } = process.env;
  const named = configured || AGY_PATH || AGY_BIN;
  const path = named ? which.sync(named, { nothrow: true }) : (inUsualPlaces() ?? (await askLoginShell()));
  const binary = path ? inspectBinary(resolve(path)) : undefined;
  if (binary) return binary;
  const source = configured ? 'The option "binary"' : AGY_PATH ? 'AGY_PATH' : 'AGY_BIN';
  throw new AgyError({
    kind: 'missing-binary',
    message: named
      ? `agy was not found. ${source} names ${named}, which is not an executable file. Correct it, or remove it to search PATH.`
      : 'agy was not found. Install the Antigravity CLI from https://antigravity.google, or set the option "binary" to its path.',
  });
}

export function inspectBinary(path: string): Binary | undefined {
  const info = orUndefined(() => statSync(path));
  return info && { path, fingerprint: `${path}:${info.size}:${info.mtimeMs}` };
}

/** A desktop launcher gives OpenCode a bare PATH, so look in the install folders too. */
function inUsualPlaces(): string | null {
  const { PATH, LOCALAPPDATA } = process.env;
  const folders = [
    PATH,
    join(homedir(), '.local', 'bin'),
    '/opt/homebrew/bin',
    '/usr/local/bin',
    LOCALAPPDATA && join(LOCALAPPDATA, 'agy', 'bin'),
  ];
  // Never a relative hit: on Windows the search starts in the current folder, which a project controls.
  const hits = which.sync('agy', { path: folders.filter(Boolean).join(delimiter), all: true, nothrow: true });
  return hits?.find((hit) => isAbsolute(hit) && hit !== resolve('agy.EXE')) ?? null;
}

function askLoginShell(): Promise<string | undefined> {
  const shell = process.env.SHELL;
  if (!shell) return Promise.resolve(undefined);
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
