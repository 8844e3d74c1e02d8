import type { Lane, LaneLimits } from '../config/limits.ts';
import { type Ledger, startsInWindow } from './ledger.ts';
import { span, when } from './local-time.ts';
import type { Settings } from './settings.ts';

interface LaneStatus {
  running: number;
  queued: number;
  /** Starts in the last `limits.windowMs`. */
  inWindow: number;
  today: number;
  limits: LaneLimits;
}

/** Times are in epoch milliseconds. */
export interface LimiterStatus {
  at: number;
  lanes: Record<Lane, LaneStatus>;
  /** `half-open`: the pause is over, and one trial turn decides whether it begins again. */
  breaker: { state: 'closed' | 'off' } | { state: 'open' | 'half-open'; until: number; cause: string };
  errorStreak: number;
  closedGroups: { group: string; until: number }[];
  /** Why an `AGY_GUARD_*` variable cannot be used. */
  problem?: string;
}

export function statusOf(ledger: Ledger, settings: Settings, now: number): LimiterStatus {
  const laneStatus = (lane: Lane): LaneStatus => {
    const limits = settings.lanes[lane];
    const tickets = ledger.tickets.filter((ticket) => ticket.lane === lane);
    const running = tickets.filter((ticket) => ticket.running).length;
    const inWindow = startsInWindow(ledger, lane, limits.windowMs, now).reduce((sum, [, size]) => sum + size, 0);
    return { running, queued: tickets.length - running, inWindow, today: ledger.lanes[lane].today, limits };
  };
  const { breaker } = ledger;
  const { enabled } = settings.breaker;
  return {
    at: now,
    lanes: { interactive: laneStatus('interactive'), automated: laneStatus('automated') },
    breaker:
      enabled && breaker
        ? { state: breaker.until > now ? 'open' : 'half-open', ...breaker }
        : { state: enabled ? 'closed' : 'off' },
    errorStreak: ledger.errorStreak,
    closedGroups: ledger.spent,
    problem: settings.problem?.message,
  };
}

/** Short plain lines for the CLI, the dialog and a tool. */
export function describeStatus(status: LimiterStatus): string[] {
  return [
    describeLane('Interactive', status.lanes.interactive),
    describeLane('Automated', status.lanes.automated),
    ...describeBreaker(status),
    ...status.closedGroups.map(({ group, until }) => `Quota: ${group} spent, resets ${when(until, status.at)}`),
    ...(status.problem ? [status.problem] : []),
  ];
}

function describeLane(name: string, { running, queued, inWindow, today, limits }: LaneStatus): string {
  const of = (count: number, limit: number): string => (limit > 0 ? `${count}/${limit}` : `${count}`);
  const recent = `${of(inWindow, limits.maxPerWindow)} in ${span(limits.windowMs)}`;
  return `${name}: ${of(running, limits.concurrency)} running, ${queued} queued, ${recent}, ${of(today, limits.dailyCap)} today`;
}

function describeBreaker({ breaker, errorStreak, at }: LimiterStatus): string[] {
  switch (breaker.state) {
    case 'off':
      return ['Breaker: off (AGY_GUARD_ENABLED)'];
    case 'closed':
      return [errorStreak > 0 ? `Breaker: closed, failures in a row: ${errorStreak}` : 'Breaker: closed'];
    case 'open':
      return [`Breaker: open because ${breaker.cause}`, `The pause ends ${when(breaker.until, at)}`];
    case 'half-open':
      return ['Breaker: half open, one trial turn may run'];
  }
}
