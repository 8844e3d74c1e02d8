import prettyMs from 'pretty-ms';
import type { ChatState, RunningJob } from '../protocol.ts';
import type { Tone } from '../shell.ts';

const minute = 60_000;

interface Line {
  text: string;
  tone: Tone;
}

export function sidebarLines(state: ChatState, now: number): Line[] {
  const { account, warm, queued, pausedUntil = 0, spent, lastTurn } = state;
  const left = (until: number): string => prettyMs(Math.ceil((until - now) / 1000) * 1000, { unitCount: 2 });
  const lines = (tone: Tone, texts: (string | false | undefined)[]): Line[] =>
    texts.flatMap((text) => (text ? { text, tone } : []));
  return [
    ...lines('muted', [`${account} account · ${warm ? 'warm' : 'cold'}`]),
    ...lines(
      'text',
      state.jobs.flatMap((job) => [`▸ ${cut(jobTitle(job))}`, job.step && `  ${cut(job.step)}`]),
    ),
    ...lines('warning', [
      pausedUntil > now && `Paused for ${left(pausedUntil)}`,
      ...spent.map(({ group, until }) => until > now && `${group} spent for ${left(until)}`),
      queued > 0 && `${queued} queued`,
    ]),
    ...lines('muted', [
      lastTurn?.firstTextMs !== undefined && `${prettyMs(Math.round(lastTurn.firstTextMs))} to first text`,
      lastTurn && `${Math.round(lastTurn.cacheShare * 100)}% from cache`,
      ...quotaLines(state, now),
    ]),
  ];
}

export const jobTitle = ({ kind, title }: RunningJob): string => `${kind}: ${title}`;

/** To the sidebar's width. */
const cut = (text: string): string => (text.length > 34 ? `${text.slice(0, 33)}…` : text);

/** How long until the lines change by the clock alone. Undefined if they never do. */
export function nextChangeMs({ pausedUntil = 0, spent, quota }: ChatState, now: number): number | undefined {
  const waits = [pausedUntil, ...spent.map(({ until }) => until)].filter((until) => until > now);
  if (waits.some((until) => until - now < 61 * minute)) return 1000;
  return waits.length > 0 || quota ? minute : undefined;
}

export const age = (at: number, now: number): string =>
  now - at < minute ? 'just now' : `${prettyMs(now - at, { compact: true })} ago`;

/** Each group's tightest window. One that has reset since the reading says nothing any more. */
function quotaLines({ quota }: ChatState, now: number): string[] {
  if (!quota) return [];
  const left = new Map<string, number | undefined>();
  for (const { group, remaining, resetsAt = Number.POSITIVE_INFINITY } of quota.windows) {
    left.set(group, resetsAt > now ? Math.min(remaining, left.get(group) ?? 1) : left.get(group));
  }
  // Only a spent window shows 0%.
  const level = (share?: number): string =>
    share === undefined ? 'has reset' : `${share && Math.max(1, Math.round(share * 100))}% left`;
  return [`Quota read ${age(quota.at, now)}`, ...[...left].map(([group, share]) => `  ${group} ${level(share)}`)];
}
