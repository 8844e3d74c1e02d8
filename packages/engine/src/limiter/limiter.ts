import { randomUUID } from 'node:crypto';
import { join, resolve } from 'node:path';
import type { Lane, LimitOptions } from '../config/limits.ts';
import { AgyError } from '../errors/agy-error.ts';
import { orUndefined } from '../errors/or-undefined.ts';
import { fileName } from '../state/paths.ts';
import { type FinishedTurn, recordTurn, type TurnResult } from './breaker.ts';
import { type Applicant, decide } from './decide.ts';
import { beatMs, countStart, type Ledger, type Ticket } from './ledger.ts';
import { LedgerFile } from './ledger-file.ts';
import { span } from './local-time.ts';
import { readSettings, type Settings } from './settings.ts';
import { type LimiterStatus, statusOf } from './status.ts';

export { describeStatus, type LimiterStatus } from './status.ts';

interface AdmitRequest {
  lane: Lane;
  model: string | undefined;
  /** An API key has a quota for each model, where a sign-in has one for each group. */
  quotaPerModel?: boolean;
  signal: AbortSignal;
  /** Gets a line to show when the turn has to wait, and again when the reason changes. */
  onWait(reason: string): void;
  /** In place of the lane's. 0 waits without end. */
  queueTimeoutMs?: number;
}

export interface Slot {
  /** Gives up the slot if the turn's wait for a person or a host tool lasts. */
  pause(): void;
  /** Takes it back at once, even if the lane is full, because agy cannot be held back in the middle of a turn. */
  resume(): void;
  /** Only the first call counts. */
  release(result: TurnResult): void;
}

interface Waiter extends Applicant {
  start(): void;
  wait(reason: string): void;
  refuse(error: unknown): void;
}

const pollMs = 50;
/** Most answers come at once, from a rule. Letting another turn in for each of them would overfill the lane. */
const pauseAfterMs = 1000;
const longestTimer = 2 ** 31 - 1;

/** Paces the turns of one account, together with every other process that uses the same state folder. */
export class Limiter {
  /** The state file. A write may replace it, so watch its folder. */
  readonly path: string;
  private readonly settings: Settings;
  private readonly file: LedgerFile;
  private readonly owner = randomUUID();
  /** The truth about our own turns. Every sync copies it into the ledger, which repairs a lost or damaged file. */
  private readonly tickets = new Set<Ticket>();
  private readonly waiters = new Set<Waiter>();
  private changes: ((ledger: Ledger, now: number) => void)[] = [];
  private timer?: NodeJS.Timeout;

  constructor({ stateDir, account, limits }: { stateDir: string; account: string; limits?: LimitOptions }) {
    this.path = statePath(stateDir, account);
    this.settings = readSettings(limits);
    this.file = new LedgerFile(this.path, this.update.bind(this), this.merge.bind(this));
  }

  /** Resolves when the turn may start, and counts it. */
  async admit({ lane, model, quotaPerModel = false, signal, onWait, queueTimeoutMs }: AdmitRequest): Promise<Slot> {
    signal.throwIfAborted();
    if (this.settings.problem) throw this.settings.problem;
    const timeoutMs = queueTimeoutMs ?? this.settings.lanes[lane].queueTimeoutMs;
    const ticket = {
      owner: this.owner,
      pid: process.pid,
      lane,
      number: 0,
      running: false,
      probe: false,
      missedBeats: 0,
    };
    let deadline: NodeJS.Timeout | undefined;
    let lastReason = '';
    return new Promise((resolve, reject) => {
      const onAbort = (): void => waiter.refuse(signal.reason);
      const onTimeout = (): void => waiter.refuse(timedOut(lane, timeoutMs, lastReason));
      const leave = (): void => {
        this.waiters.delete(waiter);
        clearTimeout(deadline);
        signal.removeEventListener('abort', onAbort);
      };
      const waiter: Waiter = {
        ticket,
        model,
        timeoutMs,
        jitter: Math.random(),
        queued: false,
        start: () => {
          leave();
          resolve(this.slotFor(ticket, { model, quotaPerModel }));
        },
        wait: (reason) => {
          if (timeoutMs > 0) deadline ??= setTimeout(onTimeout, Math.min(timeoutMs, longestTimer));
          // The caller's code must not run under the lock.
          if (reason !== lastReason) queueMicrotask(() => orUndefined(() => onWait(`Waiting: ${reason}.`)));
          lastReason = reason;
          waiter.queued = true;
        },
        refuse: (error) => {
          leave();
          if (this.tickets.delete(ticket) && waiter.queued) this.file.syncSoon();
          reject(error);
        },
      };
      signal.addEventListener('abort', onAbort);
      this.waiters.add(waiter);
      this.file.sync();
    });
  }

  status(): LimiterStatus {
    const { ledger, now } = this.file.read();
    this.merge(ledger, now);
    return statusOf(ledger, this.settings, now);
  }

  /** Clears the breaker, the error streak and the spent quota groups, but no count. */
  reset(): Promise<void> {
    this.changes.push((ledger) => Object.assign(ledger, { breaker: undefined, errorStreak: 0, spent: [] }));
    return this.file.sync();
  }

  private slotFor(ticket: Ticket, turn: Omit<FinishedTurn, 'result' | 'probe'>): Slot {
    let released = false;
    let pausing: NodeJS.Timeout | undefined;
    const hold = (held: boolean): void => {
      clearTimeout(pausing);
      pausing = undefined;
      if (released || held === this.tickets.has(ticket)) return;
      if (held) this.tickets.add(ticket);
      else this.tickets.delete(ticket);
      this.file.syncSoon();
    };
    return {
      pause: () => {
        pausing ??= setTimeout(() => hold(false), pauseAfterMs).unref();
      },
      resume: () => hold(true),
      release: (result) => {
        if (released) return;
        const finished = { ...turn, result, probe: ticket.probe };
        this.changes.push((ledger, now) => recordTurn(ledger, finished, this.settings, now));
        hold(false);
        released = true;
        this.file.syncSoon();
      },
    };
  }

  private update(ledger: Ledger, now: number): void {
    this.merge(ledger, now);
    this.changes = [];
    for (const waiter of this.waiters) this.serve(waiter, ledger, now);
    clearTimeout(this.timer);
    // Polling also notices a holder that was killed, which no file event announces.
    if (this.waiters.size > 0) this.timer = setTimeout(() => this.file.sync(), pollMs);
    else if (this.tickets.size > 0) this.timer = setTimeout(() => this.file.sync(), beatMs).unref();
  }

  /** Adds what only this process knows so far. */
  private merge(ledger: Ledger, now: number): void {
    for (const change of this.changes) change(ledger, now);
    const all = [...ledger.tickets.filter(({ owner }) => owner !== this.owner), ...this.tickets];
    ledger.tickets = all.sort((a, b) => a.number - b.number);
    ledger.lastNumber = Math.max(ledger.lastNumber, all.at(-1)?.number ?? 0);
  }

  private serve(waiter: Waiter, ledger: Ledger, now: number): void {
    const { ticket } = waiter;
    if (!waiter.queued) {
      ticket.number = ++ledger.lastNumber;
      ledger.tickets.push(ticket);
      this.tickets.add(ticket);
    }
    const decision = decide(ledger, waiter, this.settings, now);
    if (decision.type === 'wait') {
      waiter.wait(decision.reason);
    } else if (decision.type === 'refuse') {
      ledger.tickets = ledger.tickets.filter((other) => other !== ticket);
      waiter.refuse(decision.error);
    } else {
      Object.assign(ticket, { running: true, probe: decision.probe });
      countStart(ledger, ticket.lane, this.settings.lanes[ticket.lane], now);
      waiter.start();
    }
  }
}

function statePath(stateDir: string, account: string): string {
  const name = `${fileName(account)}.json`;
  const chosen = process.env.AGY_GUARD_STATE;
  // Beside that file and not in it: it may be opencode-agy-guard's own, which has another format and no accounts.
  return chosen ? `${resolve(chosen).replace(/\.json$/, '')}.${name}` : join(stateDir, 'limiter', name);
}

function timedOut(lane: Lane, timeoutMs: number, reason: string): AgyError {
  const what = `This turn waited ${span(timeoutMs)} and did not start: ${reason}`;
  return new AgyError({ kind: 'limited', what, fix: `Send it again, or raise limits.${lane}.` });
}
