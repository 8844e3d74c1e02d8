import type { Lane } from '../config/limits.ts';
import type { AgyErrorKind } from '../errors/agy-error.ts';
import { orUndefined } from '../errors/or-undefined.ts';
import type { Usage } from '../events/events.ts';

/** The times of the first and the last of a subagent's model calls that a turn has counted. */
export type SubagentSpan = [id: string, first: number, last: number];

/** One turn, without its prompt or answer. */
export interface RequestRecord {
  /** In epoch milliseconds. */
  at: number;
  account: string;
  model: string;
  lane: Lane;
  /** Why this account and model. */
  route: string;
  outcome: 'done' | 'cancelled' | 'failed';
  errorKind?: AgyErrorKind;
  usage: Usage;
  latencyMs: number;
  firstTextMs?: number;
  /** The conversations that it was sent to. Missing in rows of the first version. */
  conversations?: string[];
  subagents?: SubagentSpan[];
  isIncomplete?: boolean;
  /** At the prices of the time. Missing on a subscription, and when no price was known. */
  costUsd?: number;
}

const version = 2;

/** Field by field, so that nothing else that a caller's object holds is stored. */
export function writeRow(record: RequestRecord): string {
  return JSON.stringify({ version, ...tidy(record) });
}

/** Undefined for a torn line, or one of a newer version. */
export function readRow(line: string): RequestRecord | undefined {
  const row = line ? orUndefined(() => JSON.parse(line)) : undefined;
  const record: unknown = Array.isArray(row) ? fromVersion1(row) : row?.version === version && row;
  return isRecord(record) ? tidy(record) : undefined;
}

/** Whether a file starts as ours do, or as one of them that was cut short. */
export const startsLikeLog = (start: string): boolean =>
  [`\n{"version":${version},"at":`, '\n[1,'].some((opening) => opening.startsWith(start.slice(0, opening.length)));

/** A clock that was set back during a turn gives a negative time. */
const duration = (ms: number): number => Math.max(0, Math.round(ms));

function tidy(record: RequestRecord): RequestRecord {
  const { at, account, model, lane, route, outcome, errorKind, usage, conversations, isIncomplete, costUsd } = record;
  const firstTextMs = record.firstTextMs === undefined ? undefined : duration(record.firstTextMs);
  return {
    at,
    account,
    model,
    lane,
    route,
    outcome,
    errorKind,
    usage,
    latencyMs: duration(record.latencyMs),
    firstTextMs,
    conversations,
    subagents: record.subagents,
    isIncomplete,
    costUsd,
  };
}

function fromVersion1(row: unknown[]): object | undefined {
  const [rowVersion, at, account, model, lane, route, outcome, errorKind, latencyMs, firstTextMs] = row;
  if (rowVersion !== 1) return undefined;
  const [input, cacheRead, cacheWrite, output, thinking, context] = row.slice(10);
  const usage = { input, cacheRead, cacheWrite, output, thinking, context };
  const optional = { errorKind: errorKind ?? undefined, firstTextMs: firstTextMs ?? undefined };
  return { at, account, model, lane, route, outcome, usage, latencyMs, ...optional };
}

// By hand, because `stats` reads up to a few hundred thousand rows and a schema takes several times as long.
function isRecord(value: unknown): value is RequestRecord {
  if (!value) return false;
  const {
    at,
    account,
    model,
    lane,
    route,
    outcome,
    errorKind = '',
    usage,
    latencyMs,
    firstTextMs = 0,
    conversations = [],
    subagents = [],
    costUsd = 0,
  } = value as RequestRecord;
  if (!usage || !Array.isArray(conversations) || !Array.isArray(subagents) || !subagents.every(Array.isArray))
    return false;
  const { input, cacheRead, cacheWrite, output, thinking, context } = usage;
  return (
    [account, model, lane, route, outcome, errorKind].every((text) => typeof text === 'string') &&
    [at, latencyMs, firstTextMs, costUsd, input, cacheRead, cacheWrite, output, thinking, context].every(
      Number.isFinite,
    )
  );
}
