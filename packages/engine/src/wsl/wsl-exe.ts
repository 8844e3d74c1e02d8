import { execFile, spawnSync } from 'node:child_process';
import { AgyError } from '../errors/agy-error.ts';
import { isWindows, systemProgram } from '../state/windows.ts';
import { oneLine } from '../text/plain-text.ts';

/** It includes the time that a stopped distribution takes to start. */
const timeout = 60_000;

/**
 * Runs a script in sh. `--exec` hands the arguments over as they are, with no shell of the user's in between. `~` is
 * the folder to start in: given one that it cannot enter, `--cd` only warns, and carries on in another.
 */
export function wslCommand(distro: string, script: string, args: string[]): [program: string, args: string[]] {
  if (isWindows)
    return [systemProgram('wsl.exe'), ['~', '-d', distro, '--exec', '/bin/sh', '-c', script, 'sh', ...args]];
  const fix = 'Remove it. Inside WSL, agy is found as on any Linux.';
  throw new AgyError({ kind: 'bad-input', what: 'The option "wsl" works only when this program runs on Windows', fix });
}

/** Otherwise wsl.exe writes its own messages in UTF-16. */
export const inUtf8 = { WSL_UTF8: '1' };

const options = () =>
  ({ env: { ...process.env, ...inUtf8 }, encoding: 'buffer', maxBuffer: 2 ** 28, timeout, windowsHide: true }) as const;

/** What the script printed. Rejects if it or wsl.exe fails. */
export const runScript = (distro: string, script: string, args: string[] = []): Promise<string> =>
  new Promise((resolve, reject) => {
    const child = execFile(...wslCommand(distro, script, args), options(), (error, stdout, stderr) =>
      error ? reject(failure(distro, [stderr, stdout], error.code)) : resolve(stdout.toString()),
    );
    child.stdin?.end();
  });

/** The same, for a caller that cannot wait. */
export function runScriptNow(distro: string, script: string, args: string[] = []): string {
  const { status, stdout, stderr, error } = spawnSync(...wslCommand(distro, script, args), options());
  if (status === 0) return stdout.toString();
  throw failure(distro, [stderr, stdout], (error as NodeJS.ErrnoException | undefined)?.code ?? status);
}

function failure(distro: string, outputs: (Buffer | null)[], code: unknown): AgyError {
  // A script's error comes first, since the text is cut. wsl.exe prints its own to stdout, and an older one in UTF-16.
  const said = outputs.map((bytes) => bytes?.toString(bytes.includes(0) ? 'utf16le' : 'utf8') ?? '').join(' ');
  const cause =
    code === 'ENOENT'
      ? 'WSL is not installed'
      : oneLine(said, 300) || (typeof code === 'number' ? `exit code ${code}` : 'wsl.exe gave no answer');
  return new AgyError({
    kind: 'missing-binary',
    what: `The WSL distribution "${distro}" cannot be used (${cause.replace(/\.$/, '')})`,
    fix: 'Check the option "wsl" against `wsl --list`, or remove it to run agy on Windows.',
  });
}
