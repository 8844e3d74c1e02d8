import { join } from 'node:path';
import parseDuration from 'parse-duration';
import * as z from 'zod/mini';
import { orUndefined } from '../errors/or-undefined.ts';
import { span, when } from '../limiter/local-time.ts';
import { fileName } from '../state/paths.ts';
import { StateFile } from '../state/state-file.ts';
import { oneLine } from '../text/plain-text.ts';

const quotaWindow = z.object({
  group: z.string(),
  /** agy's name for its length: `5h` or `weekly`. */
  window: z.string(),
  /** From 0 to 1. */
  remaining: z.number().check(z.gte(0), z.lte(1)),
  resetsAt: z.optional(z.number()),
});
const quotaReading = z.object({ at: z.number(), windows: z.array(quotaWindow) });

/** What agy's `/usage` said at one time. Times are in epoch milliseconds. */
export type QuotaReading = z.infer<typeof quotaReading>;
type QuotaWindow = z.infer<typeof quotaWindow>;

const bucket = z.object({
  id: z.nullish(z.string()),
  window: z.nullish(z.string()),
  remaining_fraction: z.number(),
  reset_time: z.nullish(z.string()),
  /** The window does not apply to this account, whatever its fraction says. */
  disabled: z.nullish(z.boolean()),
});
const group = z.object({ name: z.string(), buckets: z.nullish(z.array(z.unknown())) });
const output = z.object({ command: z.object({ data: z.object({ groups: z.array(group) }) }) });

/** Reads the output of `agy -p /usage`, as json or stream-json. Undefined when it names no quota. */
export function parseQuota(stdout: string, at: number): QuotaReading | undefined {
  for (const text of [stdout, ...stdout.split('\n')]) {
    const groups = orUndefined(() => output.parse(JSON.parse(text)).command.data.groups) ?? [];
    const listed = groups.flatMap(({ name, buckets }) =>
      (buckets ?? []).flatMap((raw) => bucket.safeParse(raw).data ?? []).map((found) => ({ name, ...found })),
    );
    if (listed.length > 0) return { at, windows: listed.filter(({ disabled }) => !disabled).map(toWindow) };
  }
  return undefined;
}

export function saveQuota(stateDir: string, account: string, reading: QuotaReading): void {
  quotaFile(stateDir, account).write(reading);
}

export const readQuota = (stateDir: string, account: string): QuotaReading | undefined =>
  quotaFile(stateDir, account).read();

/** When the window runs out at its average pace up to the reading. Undefined if it lasts until its reset. */
export function runsOutAt({ window, remaining, resetsAt }: QuotaWindow, readAt: number): number | undefined {
  if (remaining === 0) return readAt;
  const length = parseDuration(lengths.get(window) ?? window);
  if (!length || resetsAt === undefined) return undefined;
  // A window opens with its first use: agy gives an unused one a reset time of now plus its length.
  const elapsed = readAt - (resetsAt - length);
  // The first turns of a window are too few to show a pace.
  if (elapsed < length / 100) return undefined;
  const at = readAt + (elapsed * remaining) / (1 - remaining);
  return at < resetsAt ? Math.round(at) : undefined;
}

/** Plain lines within 80 columns: a bar for each window under its group, and the age of the reading. */
export function describeQuota({ at, windows }: QuotaReading, now: number): string[] {
  const width = Math.max(...windows.map(({ window }) => window.length));
  const lines = windows.flatMap((quota, index) => [
    ...(quota.group === windows[index - 1]?.group ? [] : [quota.group]),
    ...describeWindow(quota, at, now).map((line, row) => `  ${(row ? '' : quota.window).padEnd(width)} ${line}`),
  ]);
  if (lines.length === 0) lines.push('No quota applies to this account');
  return [...lines, now - at < 60_000 ? 'Read just now' : `Read ${span(now - at)} ago`];
}

function describeWindow(quota: QuotaWindow, readAt: number, now: number): string[] {
  const { remaining, resetsAt } = quota;
  if (resetsAt !== undefined && resetsAt <= now) return ['has reset since this reading'];
  // Only a spent window looks empty.
  const scaled = (size: number): number => (remaining > 0 ? Math.max(1, Math.round(remaining * size)) : 0);
  const level = `${'█'.repeat(scaled(10)).padEnd(10, '░')} ${String(scaled(100)).padStart(3)}% left`;
  const line = resetsAt === undefined ? level : `${level}, resets ${when(resetsAt, now)}`;
  const end = runsOutAt(quota, readAt);
  if (end === undefined || remaining === 0) return [line];
  return [line, end > now ? `at this pace it runs out ${when(end, now)}` : 'at that pace it has run out by now'];
}

const lengths = new Map([
  ['daily', '1d'],
  ['weekly', '7d'],
]);

function toWindow(data: z.infer<typeof bucket> & { name: string }): QuotaWindow {
  const remaining = Math.min(Math.max(data.remaining_fraction, 0), 1);
  const resetsAt = Date.parse(data.reset_time ?? '') || undefined;
  return { group: oneLine(data.name, 60), window: oneLine(data.window ?? data.id ?? '', 24), remaining, resetsAt };
}

export const quotaFile = (stateDir: string, account: string): StateFile<QuotaReading> =>
  new StateFile(join(stateDir, 'quota', `${fileName(account)}.json`), quotaReading);
