import * as z from 'zod/mini';
import type { Lane, LaneLimits } from '../config/limits.ts';
import { pidExists } from '../state/holder.ts';
import { localDay, nextMidnight } from './local-time.ts';

/** How often a process confirms its tickets. */
export const beatMs = 5000;
const maxMissedBeats = 6;
const hour = 3_600_000;

const ticket = z.object({
  owner: z.string(),
  pid: z.int().check(z.positive()),
  lane: z.enum(['interactive', 'automated']),
  /** The order of arrival. */
  number: z.number(),
  running: z.boolean(),
  probe: z.boolean(),
  missedBeats: z.number(),
});

const counts = z.object({
  today: z.number(),
  /** Recent starts, oldest first, as the time of the last in a group and the size of that group. */
  starts: z.array(z.tuple([z.number(), z.number()])),
});

export const ledgerSchema = z.object({
  beatAt: z.number(),
  /** The local date of the last writer, which is all that earlier versions go by. */
  day: z.string(),
  /** When `today` starts again from 0. A moment and not a date, so that all time zones agree. */
  dayEndsAt: z.optional(z.number()),
  lastNumber: z.number(),
  tickets: z.array(ticket),
  lanes: z.object({ interactive: counts, automated: counts }),
  errorStreak: z.number(),
  /** Set from when the breaker opens until a probe succeeds. */
  breaker: z.optional(z.object({ until: z.number(), cause: z.string() })),
  spent: z.array(z.object({ group: z.string(), until: z.number() })),
});

/** What all the processes of one account share. */
export type Ledger = z.infer<typeof ledgerSchema>;
/** A turn that runs or waits. */
export type Ticket = z.infer<typeof ticket>;

export const emptyLedger = (now: number): Ledger => ({
  beatAt: now,
  day: localDay(now),
  lastNumber: 0,
  tickets: [],
  lanes: { interactive: { today: 0, starts: [] }, automated: { today: 0, starts: [] } },
  errorStreak: 0,
  spent: [],
});

/** Brings a stored ledger up to `now`. */
export function advance(ledger: Ledger, now: number): void {
  if (now < ledger.beatAt) shift(ledger, now - ledger.beatAt);
  if (now - ledger.beatAt >= beatMs) {
    // Beats are counted, not timed, so that a laptop's sleep costs a living holder only one.
    for (const held of ledger.tickets) held.missedBeats++;
    ledger.beatAt = now;
  }
  // The beats catch what the pid cannot: a frozen process, or a pid that another program has been given.
  ledger.tickets = ledger.tickets.filter(({ pid, missedBeats }) => missedBeats <= maxMissedBeats && pidExists(pid));
  ledger.spent = ledger.spent.filter(({ until }) => until > now);
  advanceDay(ledger, now);
}

function advanceDay(ledger: Ledger, now: number): void {
  const midnight = nextMidnight(now);
  const end = ledger.dayEndsAt ?? nextMidnight(new Date(`${ledger.day}T12:00`).getTime() || now);
  ledger.day = localDay(now);
  if (now < end) {
    // Only a clock that was set back by days puts the end this far off.
    ledger.dayEndsAt = end - now > 48 * hour ? midnight : end;
    return;
  }
  for (const lane of Object.values(ledger.lanes)) lane.today = 0;
  // Another zone's midnight may be an hour after the last one. The shortest real day has 23 hours.
  ledger.dayEndsAt = midnight - end >= 23 * hour ? midnight : end + 24 * hour;
}

export function countStart(ledger: Ledger, lane: Lane, { windowMs }: LaneLimits, now: number): void {
  const starts = startsInWindow(ledger, lane, windowMs, now);
  // Starts in the same sixtieth of the window share the latest time: never too lenient, and small under any cap.
  const slice = (at: number): number => Math.floor((at * 60) / windowMs);
  const last = starts.at(-1);
  if (last && slice(last[0]) >= slice(now)) starts[starts.length - 1] = [Math.max(last[0], now), last[1] + 1];
  else starts.push([now, 1]);
  ledger.lanes[lane] = { today: ledger.lanes[lane].today + 1, starts };
}

export const startsInWindow = (ledger: Ledger, lane: Lane, windowMs: number, now: number): [number, number][] =>
  ledger.lanes[lane].starts.filter(([at]) => at > now - windowMs);

/** The clock was set back, so every wait moves with it and keeps its length. */
function shift(ledger: Ledger, ms: number): void {
  ledger.beatAt += ms;
  if (ledger.breaker) ledger.breaker.until += ms;
  for (const quota of ledger.spent) quota.until += ms;
  for (const lane of Object.values(ledger.lanes)) for (const start of lane.starts) start[0] += ms;
}
