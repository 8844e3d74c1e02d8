import { lock, tryLock } from '../state/lock.ts';
import { StateFile } from '../state/state-file.ts';
import { advance, emptyLedger, type Ledger, ledgerSchema } from './ledger.ts';

type Change = (ledger: Ledger, now: number) => void;

/** A process holds the lock for under a millisecond, unless it is suspended just then. */
const patienceMs = 6000;
const shortPatienceMs = 20;

/** The ledger on disk. Calls that overlap share one lock and one write, so a process never contends with itself. */
export class LedgerFile {
  private readonly file: StateFile<Ledger>;
  private locking?: Promise<void>;
  private deferred?: NodeJS.Immediate;
  /** The last wait for the lock was in vain. */
  private isLockedOut = false;

  /** `update` runs under the lock and makes every change that is due. `save` stands in for it at exit. */
  constructor(
    private readonly path: string,
    private readonly update: Change,
    private readonly save: Change,
  ) {
    this.file = new StateFile(path, ledgerSchema);
  }

  /** A copy, without the lock. */
  read(): { ledger: Ledger; now: number; stored: string | undefined } {
    const data = this.file.read();
    const stored = data && JSON.stringify(data);
    // Taken after the read, or another process's write would look like a clock that was set back.
    const now = Date.now();
    const ledger = data ?? emptyLedger(now);
    advance(ledger, now);
    return { ledger, now, stored };
  }

  sync(): Promise<void> {
    this.locking ??= Promise.resolve().then(() => this.lockAndUpdate());
    return this.locking;
  }

  /** Syncs after the caller's own work, or at exit if that comes first. */
  syncSoon(): void {
    if (this.deferred) return;
    this.deferred = setImmediate(() => this.sync());
    exitHooks.add(this.saveAtExit);
    if (exitHooks.size === 1) process.on('exit', runExitHooks);
  }

  private async lockAndUpdate(): Promise<void> {
    const unlock = tryLock(this.path) ?? (await this.waitForLock());
    this.isLockedOut = !unlock;
    this.locking = undefined;
    clearImmediate(this.deferred);
    this.deferred = undefined;
    if (exitHooks.delete(this.saveAtExit) && exitHooks.size === 0) process.off('exit', runExitHooks);
    this.apply(this.update, unlock);
  }

  private waitForLock(): Promise<(() => void) | undefined> {
    const signal = AbortSignal.timeout(this.isLockedOut ? shortPatienceMs : patienceMs);
    return lock(this.path, { signal }).catch(() => undefined);
  }

  /** Without the lock the file is left alone, and the limits hold within this process. */
  private apply(change: Change, unlock: (() => void) | undefined): void {
    try {
      const { ledger, now, stored } = this.read();
      change(ledger, now);
      if (!unlock) this.file.keepInMemory(ledger);
      else if (JSON.stringify(ledger) !== stored) this.file.write(ledger);
    } finally {
      unlock?.();
    }
  }

  /** Nothing can be awaited at exit, so this spins. */
  private readonly saveAtExit = (): void => {
    for (let tries = 0; tries < 100; tries++) {
      const unlock = tryLock(this.path);
      if (unlock) return this.apply(this.save, unlock);
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 2);
    }
  };
}

// One listener for all accounts, since Node warns from the eleventh.
const exitHooks = new Set<() => void>();

function runExitHooks(): void {
  for (const hook of exitHooks) hook();
}
