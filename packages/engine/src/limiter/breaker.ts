import { AgyError, type AgyErrorKind } from '../errors/agy-error.ts';
import type { Ledger } from './ledger.ts';
import { when } from './local-time.ts';
import type { Settings } from './settings.ts';

export interface Outcome {
  result: 'ok' | 'neutral' | AgyError;
  model: string | undefined;
  probe: boolean;
}

// Sign-in, region and suspension are left out: waiting does not cure them, and a pause would hide their own advice.
const serviceFailures: AgyErrorKind[] = ['rate-limit', 'capacity', 'network', 'timeout', 'crash', 'protocol', 'failed'];

/** Moves the breaker and the quota groups on by one finished turn. */
export function recordOutcome(
  ledger: Ledger,
  { result, model, probe }: Outcome,
  settings: Settings,
  now: number,
): void {
  const { enabled, threshold, cooldownMs } = settings.breaker;
  if (AgyError.is(result, 'quota')) {
    const group = quotaGroup(model);
    const others = ledger.spent.filter((quota) => quota.group !== group);
    ledger.spent = [...others, { group, until: result.resetsAt ?? now + cooldownMs }];
  }
  // A turn that began before the breaker opened says nothing about the service since then.
  if (!enabled || result === 'neutral' || (ledger.breaker && !probe)) return;
  if (result === 'ok') {
    ledger.errorStreak = 0;
    ledger.breaker = undefined;
  } else if (serviceFailures.includes(result.kind)) {
    const streak = ++ledger.errorStreak;
    const open = (cause: string): void => {
      ledger.breaker = { until: now + cooldownMs, cause };
    };
    if (result.kind === 'rate-limit') open('Google asked us to slow down');
    else if (ledger.breaker) open(`a trial turn failed (${result.kind})`);
    else if (threshold > 0 && streak >= threshold) open(`${streak} turns in a row failed (last: ${result.kind})`);
  }
}

/** Why no turn on this model may start for now, if there is a reason. */
export function closure(
  ledger: Ledger,
  model: string | undefined,
  settings: Settings,
  now: number,
): AgyError | undefined {
  const quota = ledger.spent.find(({ group, until }) => until > now && group === quotaGroup(model));
  if (quota) {
    const message =
      `The quota for ${quota.group} is spent, and resets ${when(quota.until, now)}. ` +
      'Pick a model from another group, or run `opencode-agy reset` if you have more quota now.';
    return new AgyError({ kind: 'quota', message, resetsAt: quota.until });
  }
  const { breaker } = ledger;
  if (!settings.breaker.enabled || !breaker || breaker.until <= now) return undefined;
  const message =
    `Requests to agy are paused because ${breaker.cause}. The pause ends ${when(breaker.until, now)}. ` +
    'Run `opencode-agy reset` to end it now.';
  return new AgyError({ kind: 'limited', message, resetsAt: breaker.until });
}

/** The groups of agy's `/usage`. A model of no known group closes only itself. */
function quotaGroup(model = "agy's default model"): string {
  if (/argon/i.test(model)) return 'Gemini Argon';
  if (/^gemini/i.test(model)) return 'Gemini models';
  return /^(claude|gpt)/i.test(model) ? 'Claude and GPT models' : model;
}
