import { win32 } from 'node:path';

export const isWindows = process.platform === 'win32';

/** One of Windows' own programs. Given only a name, Windows would look in the project's folder first. */
export const systemProgram = (path: string): string =>
  win32.join(process.env.SystemRoot ?? 'C:\\Windows', 'System32', path);

const longestPauseMs = 128;

/**
 * Windows refuses to replace a file that somebody has open, and to create one that is still being deleted. A reader or
 * a virus scanner soon lets go, so `change` is tried for a quarter of a second.
 */
export function whenFree<T>(change: () => T): T {
  for (let pauseMs = 1; ; pauseMs *= 2) {
    try {
      return change();
    } catch (error) {
      const isBusy = isWindows && /^E(PERM|BUSY|ACCES)$/.test((error as NodeJS.ErrnoException).code ?? '');
      if (!isBusy || pauseMs > longestPauseMs) throw error;
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, pauseMs);
    }
  }
}

/**
 * The file that Windows opens for a path. It removes `..` as text, and ignores a device prefix, dots and spaces at the
 * end of a name, and a stream after a colon. Node does not, and would take `.env.` for another file than `.env`.
 */
export function plainWindowsPath(path: string): string {
  const full = win32.resolve(path.replace(/^[\\/]{2}[?.][\\/](?:(?=[a-z]:)|UNC([\\/]))/i, '$1$1'));
  const { root } = win32.parse(full);
  const names = full.slice(root.length).split('\\');
  return win32.join(root, ...names.map((name) => name.replace(/:.*/s, '').replace(/[. ]+$/, '')));
}
