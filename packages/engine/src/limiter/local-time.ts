import prettyMs from 'pretty-ms';

const pad = (value: number): string => String(value).padStart(2, '0');

/** The local date, as in `2027-01-31`. */
export function localDay(at: number): string {
  const date = new Date(at);
  return `${date.getFullYear()}-${pad(date.getMonth() + 1)}-${pad(date.getDate())}`;
}

export const nextMidnight = (now: number): number => new Date(now).setHours(24, 0, 0, 0);

/** As in `4m 30s`. */
export const span = (ms: number): string => prettyMs(Math.ceil(Math.max(ms, 1) / 1000) * 1000, { unitCount: 2 });

/** As in `at 14:05 (in 4m 30s)`, with the date when it is not today. */
export function when(at: number, now: number): string {
  const date = new Date(at);
  const day = localDay(at) === localDay(now) ? '' : `on ${localDay(at)} `;
  return `${day}at ${pad(date.getHours())}:${pad(date.getMinutes())} (in ${span(at - now)})`;
}
