import type { LaneLimits } from '../config/limits.ts';
import { AgyError } from '../errors/agy-error.ts';
import { closure } from './breaker.ts';
import { type Ledger, startsInWindow, type Ticket } from './ledger.ts';
import { nextMidnight, span, when } from './local-time.ts';
import type { Settings } from './settings.ts';

export interface Applicant {
  ticket: Ticket;
  model: string | undefined;
  /** Its share of `jitterMs`, from 0 to 1. Drawn once, or asking often would always find a short one. */
  jitter: number;
  timeoutMs: number;
  queued: boolean;
}

type Decision =
  { type: 'start'; probe: boolean } | { type: 'wait'; reason: string } | { type: 'refuse'; error: AgyError };

interface Obstacle {
  /** Has no countdown, so that it changes only when the cause does. */
  reason: string;
  until?: number;
}

/** Whether a turn starts, waits or is refused. */
export function decide(ledger: Ledger, applicant: Applicant, settings: Settings, now: number): Decision {
  const { lane, number } = applicant.ticket;
  const limits = settings.lanes[lane];
  const closed = closure(ledger, applicant.model, settings, now);
  if (closed) return { type: 'refuse', error: closed };
  if (reached(ledger.lanes[lane].today, limits.dailyCap)) {
    const midnight = ledger.dayEndsAt ?? nextMidnight(now);
    const lifts = `It lifts ${when(midnight, now)}. To allow more, raise limits.${lane}.dailyCap.`;
    return refuse(`Today's cap of ${turns(limits.dailyCap, lane)} is used up`, lifts, midnight);
  }

  const probe = settings.breaker.enabled && ledger.breaker !== undefined;
  const ahead = ledger.tickets.filter((other) => other.lane === lane && !other.running && other.number < number).length;
  const obstacle =
    (probe ? otherProbe(ledger) : undefined) ??
    fullWindow(ledger, applicant, limits, now) ??
    noSlot(ledger, applicant, limits) ??
    tooSoon(ledger, applicant, limits, now);
  if (!obstacle && ahead === 0) return { type: 'start', probe };

  if (!applicant.queued && reached(ahead, limits.maxQueue)) {
    const advice = `Send it again when one has finished, or raise limits.${lane}.maxQueue.`;
    return refuse(`The queue for agy is full, with ${turns(ahead, lane)} waiting`, advice);
  }
  if (obstacle?.until && applicant.timeoutMs > 0 && obstacle.until - now > applicant.timeoutMs) {
    const advice = `Send it again ${when(obstacle.until, now)}, or raise limits.${lane}.`;
    return refuse(`This turn would wait over ${span(applicant.timeoutMs)}: ${obstacle.reason}`, advice, obstacle.until);
  }
  return { type: 'wait', reason: obstacle?.reason ?? 'earlier turns go first' };
}

function otherProbe(ledger: Ledger): Obstacle | undefined {
  if (!ledger.tickets.some((ticket) => ticket.probe)) return undefined;
  return { reason: 'a trial turn is checking that agy works again' };
}

function fullWindow(ledger: Ledger, { ticket }: Applicant, limits: LaneLimits, now: number): Obstacle | undefined {
  let count = 0;
  for (const [at, size] of startsInWindow(ledger, ticket.lane, limits.windowMs, now).reverse()) {
    count += size;
    if (!reached(count, limits.maxPerWindow)) continue;
    const reason = `the limit is ${turns(limits.maxPerWindow, ticket.lane)} in ${span(limits.windowMs)}`;
    return { reason, until: at + limits.windowMs };
  }
  return undefined;
}

function noSlot(ledger: Ledger, { ticket }: Applicant, { concurrency }: LaneLimits): Obstacle | undefined {
  const running = ledger.tickets.filter((other) => other.lane === ticket.lane && other.running).length;
  return reached(running, concurrency)
    ? { reason: `the limit is ${turns(concurrency, ticket.lane)} at once` }
    : undefined;
}

function tooSoon(ledger: Ledger, { ticket, jitter }: Applicant, limits: LaneLimits, now: number): Obstacle | undefined {
  const last = ledger.lanes[ticket.lane].starts.at(-1);
  if (!last || limits.minIntervalMs === 0) return undefined;
  const until = last[0] + limits.minIntervalMs + Math.round(jitter * limits.jitterMs);
  return until > now ? { reason: `${ticket.lane} turns are spaced out`, until } : undefined;
}

const reached = (count: number, limit: number): boolean => limit > 0 && count >= limit;

const turns = (count: number, lane: string): string => `${count} ${lane} ${count === 1 ? 'turn' : 'turns'}`;

const refuse = (what: string, fix: string, resetsAt?: number): Decision => ({
  type: 'refuse',
  error: new AgyError({ kind: 'limited', what, fix, resetsAt }),
});
