import type { Lane, LaneLimits, LimitOptions } from '../config/limits.ts';
import { AgyError } from '../errors/agy-error.ts';

export interface Settings {
  lanes: Record<Lane, LaneLimits>;
  breaker: { enabled: boolean; threshold: number; cooldownMs: number };
  /** Why a variable cannot be used. Its default stands in, so that the status can still be shown. */
  problem?: AgyError;
}

const unlimited: LaneLimits = {
  concurrency: 0,
  minIntervalMs: 0,
  jitterMs: 0,
  windowMs: 60_000,
  maxPerWindow: 0,
  dailyCap: 0,
  maxQueue: 0,
  queueTimeoutMs: 0,
};

const interactive: LaneLimits = {
  ...unlimited,
  concurrency: 8,
  maxPerWindow: 30,
  maxQueue: 16,
  queueTimeoutMs: 120_000,
};

/** The defaults, then the variables of opencode-agy-guard, then the options. */
export function readSettings(options: LimitOptions = {}): Settings {
  let problem: AgyError | undefined;
  const variable = (name: string, fallback: string, pattern: RegExp, rule: string): string => {
    const value = process.env[`AGY_GUARD_${name}`]?.trim() || fallback;
    if (pattern.test(value)) return value;
    const what = `AGY_GUARD_${name} must be ${rule}, got ${JSON.stringify(value)}`;
    problem ??= new AgyError({ kind: 'bad-input', what, fix: 'Correct it or unset it.' });
    return fallback;
  };
  const number = (name: string, fallback: number): number =>
    Number(variable(name, String(fallback), /^\d{1,15}$|^\de\d$/, 'a whole number, 0 or more'));

  const enabled = /^(1|true|yes|on)$/i.test(
    variable('ENABLED', '1', /^(1|true|yes|on|0|false|no|off)$/i, 'true or false'),
  );
  const automated: LaneLimits = {
    concurrency: 1,
    minIntervalMs: number('MIN_INTERVAL_MS', 1500),
    jitterMs: number('JITTER_MS', 500),
    windowMs: number('WINDOW_MS', 60_000),
    maxPerWindow: number('MAX_PER_WINDOW', 10),
    dailyCap: number('DAILY_CAP', 500),
    maxQueue: number('MAX_QUEUE', 4),
    queueTimeoutMs: number('QUEUE_TIMEOUT_MS', 120_000),
  };
  const threshold = number('BREAKER_THRESHOLD', 4);
  const cooldownMs = number('BREAKER_COOLDOWN_MS', 300_000);
  return {
    lanes: {
      interactive: override(interactive, options.interactive),
      automated: override(enabled ? automated : unlimited, options.automated),
    },
    breaker: { enabled, threshold, cooldownMs },
    problem,
  };
}

function override(limits: LaneLimits, options: Partial<LaneLimits> = {}): LaneLimits {
  return { ...limits, ...Object.fromEntries(Object.entries(options).filter(([, value]) => value !== undefined)) };
}
