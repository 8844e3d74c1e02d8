import { orUndefined } from '../errors/or-undefined.ts';
import { lock } from '../state/lock.ts';
import { StateFile } from '../state/state-file.ts';
import { advance, emptyLedger, type Ledger, ledgerSchema } from './ledger.ts';

type Change = (ledger: Ledger, now: number) => void;

/** The ledger on disk. Calls that overlap share one lock and one write, so a process never contends with itself. */
export class LedgerFile {
  private readonly file: StateFile<Ledger>;
  /** What could not be stored. It stands in for the file until that changes, so limits still hold in this process. */
  private unsaved?: { ledger: Ledger; inPlaceOf: string | undefined };
  private locking?: Promise<void>;
  private deferred?: NodeJS.Immediate;
  private library?: typeof import('proper-lockfile');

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
    if (this.unsaved?.inPlaceOf !== stored) this.unsaved = undefined;
    const ledger = this.unsaved ? structuredClone(this.unsaved.ledger) : (data ?? emptyLedger(now));
    advance(ledger, now);
    return { ledger, now, stored };
  }

  sync(): Promise<void> {
    this.locking ??= this.lockAndUpdate();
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
    this.library ??= (await import('proper-lockfile')).default;
    const unlock = await lock(this.path);
    this.locking = undefined;
    clearImmediate(this.deferred);
    this.deferred = undefined;
    if (exitHooks.delete(this.saveAtExit) && exitHooks.size === 0) process.off('exit', runExitHooks);
    this.apply(this.update, unlock);
  }

  private apply(change: Change, unlock: () => void): void {
    try {
      const { ledger, now, stored } = this.read();
      change(ledger, now);
      const saved = JSON.stringify(ledger) === stored || this.file.write(ledger);
      this.unsaved = saved ? undefined : { ledger, inPlaceOf: stored };
    } finally {
      orUndefined(unlock);
    }
  }

  /** Nothing can be awaited at exit. Others hold the lock for under a millisecond, so a short spin gets it. */
  private readonly saveAtExit = (): void => {
    for (let tries = 0; tries < 100; tries++) {
      const unlock = orUndefined(() => this.library?.lockSync(this.path, { realpath: false }));
      if (unlock) {
        this.apply(this.save, unlock);
        return;
      }
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 2);
    }
  };
}

// One listener for all accounts, since Node warns from the eleventh.
const exitHooks = new Set<() => void>();

function runExitHooks(): void {
  for (const hook of exitHooks) hook();
}
