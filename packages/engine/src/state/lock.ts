import { mkdirSync, rmdirSync, statSync } from 'node:fs';
import { dirname } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { orUndefined } from '../errors/or-undefined.ts';

interface LockOptions {
  signal?: AbortSignal;
  /** Called once, when the wait has become long enough to notice. */
  onWait?: () => void;
}

/** Takes the lock for `path` across processes, and returns its release. A killed holder's lock is free after 5 s. */
export async function lock(path: string, { signal, onWait }: LockOptions = {}): Promise<() => void> {
  // The library installs signal handlers when it loads, which a host that never uses agy must not get.
  const { lockSync } = (await import('proper-lockfile')).default;
  for (let tries = 0; ; tries++) {
    signal?.throwIfAborted();
    try {
      mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
      let held = true;
      const release = lockSync(path, {
        realpath: false,
        stale: 5000,
        update: 1000,
        onCompromised: () => (held = false),
      });
      return () => {
        if (held) orUndefined(release);
        held = false;
      };
    } catch (error) {
      // On a full or read-only disk nobody can hold a lock, and the chat goes on without one.
      if ((error as NodeJS.ErrnoException).code !== 'ELOCKED') return () => {};
    }
    if (tries === 14) onWait?.();
    // A dead holder's lock expires by its age, which it never reaches once the clock has been set back.
    orUndefined(() => statSync(`${path}.lock`).mtimeMs > Date.now() + 5000 && rmdirSync(`${path}.lock`));
    await sleep(Math.min(2 ** tries, 100) * (0.5 + Math.random()), undefined, { signal });
  }
}
