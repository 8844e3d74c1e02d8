import prettyMs from 'pretty-ms';
import type { ChatState, RunningJob } from '../protocol.ts';
import type { Tone } from '../shell.ts';

const minute = 60_000;
/** The sidebar's, in columns. */
const width = 36;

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
      ...spent.map(({ group, until }) => until > now && `${group}: no quota for ${left(until)}`),
      queued > 0 && `${queued} queued`,
    ]),
    ...lines('muted', [
      lastTurn?.firstTextMs !== undefined && `${prettyMs(Math.round(lastTurn.firstTextMs))} to first text`,
      lastTurn && `${Math.round(lastTurn.cacheShare * 100)}% from cache`,
      lastTurn?.cost && `Last turn: ${lastTurn.cost}`,
      state.otherSpending,
      state.spending,
      ...quotaLines(state, now),
    ]),
  ];
}

export const jobTitle = ({ kind, title }: RunningJob): string => `${kind}: ${title}`;

const cut = (text: string): string => (text.length > width - 2 ? `${text.slice(0, width - 3)}…` : text);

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
  const groups = [...new Set(quota.windows.map(({ group }) => group))].flatMap((group) => {
    const [tightest] = quota.windows
      .filter((window) => window.group === group && (window.resetsAt ?? Number.POSITIVE_INFINITY) > now)
      .sort((a, b) => a.remaining - b.remaining);
    if (!tightest) return `  ${group} has reset`;
    // Only a spent window shows 0%.
    const level = `${tightest.remaining && Math.max(1, Math.round(tightest.remaining * 100))}% left (${tightest.window})`;
    const line = `  ${group} ${level}`;
    return line.length <= width ? line : [`  ${group}`, `    ${level}`];
  });
  return [`Quota read ${age(quota.at, now)}`, ...groups];
}
