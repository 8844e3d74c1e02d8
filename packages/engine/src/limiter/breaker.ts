import { AgyError, type QuotaScope } from '../errors/agy-error.ts';
import type { Ledger } from './ledger.ts';
import { when } from './local-time.ts';
import type { Settings } from './settings.ts';

/** `neutral` is for an end that says nothing about the service, such as a Stop. */
export type TurnResult = 'ok' | 'neutral' | AgyError;

export interface FinishedTurn {
  result: TurnResult;
  model: string | undefined;
  quotaPerModel: boolean;
  probe: boolean;
}

/**
 * What Google refused, and waiting may cure. A crash or a lost connection is not Google's word, and hits all chats at
 * once. Status 400 is about one request.
 */
const isRefusal = ({ kind, httpStatus = 0 }: AgyError): boolean =>
  kind === 'rate-limit' || kind === 'capacity' || (kind === 'failed' && httpStatus > 400);

const everyModel = 'every model';
const defaultModel = "agy's default model";

/** Moves the breaker and the quota groups on by one finished turn. */
export function recordTurn(ledger: Ledger, turn: FinishedTurn, settings: Settings, now: number): void {
  const { result, probe } = turn;
  const { enabled, threshold, cooldownMs } = settings.breaker;
  if (AgyError.is(result, 'quota')) {
    const group = spentGroup(result, turn);
    const others = ledger.spent.filter((quota) => quota.group !== group);
    ledger.spent = [...others, { group, until: result.resetsAt ?? now + cooldownMs }];
  }
  // A turn that began before the breaker opened says nothing about the service since then.
  if (!enabled || result === 'neutral' || (ledger.breaker && !probe)) return;
  if (result === 'ok') {
    ledger.errorStreak = 0;
    ledger.breaker = undefined;
  } else if (isRefusal(result)) {
    const streak = ++ledger.errorStreak;
    const open = (cause: string): void => {
      ledger.breaker = { until: now + cooldownMs, cause };
    };
    if (result.kind === 'rate-limit') open('Google asked us to slow down');
    else if (ledger.breaker) open('Google refused a trial turn');
    else if (threshold > 0 && streak >= threshold) open(`Google refused ${streak} turns in a row`);
  }
}

/** Why no turn on this model may start for now, if there is a reason. */
export function closure(
  ledger: Ledger,
  model: string | undefined,
  settings: Settings,
  now: number,
): AgyError | undefined {
  for (const { quotaScope, group, advice } of quotasOf(model)) {
    const quota = ledger.spent.find((spent) => spent.group === group && spent.until > now);
    if (!quota) continue;
    const what = `The quota for ${quota.group} is spent, and resets ${when(quota.until, now)}`;
    const fix = `${advice}, or run \`opencode-agy reset\` if you have more quota now.`;
    return new AgyError({ kind: 'quota', what, fix, quotaScope, resetsAt: quota.until });
  }
  const { breaker } = ledger;
  if (!settings.breaker.enabled || !breaker || breaker.until <= now) return undefined;
  const what = `Requests to agy are paused because ${breaker.cause}`;
  const fix = `The pause ends ${when(breaker.until, now)}. Run \`opencode-agy reset\` to end it now.`;
  return new AgyError({ kind: 'limited', what, fix, resetsAt: breaker.until });
}

/** The quotas that a turn on this model draws on. */
const quotasOf = (model = defaultModel): { quotaScope: QuotaScope; group: string; advice: string }[] => [
  { quotaScope: 'account', group: everyModel, advice: 'Use another account' },
  { quotaScope: 'model', group: model, advice: 'Pick another model' },
  { quotaScope: 'group', group: quotaGroup(model), advice: 'Pick a model from another group' },
];

function spentGroup({ quotaScope }: AgyError, { model = defaultModel, quotaPerModel }: FinishedTurn): string {
  if (quotaScope === 'account') return everyModel;
  return quotaScope === 'model' || quotaPerModel ? model : quotaGroup(model);
}

/** The groups of agy's `/usage`. A model of no known group closes only itself. */
function quotaGroup(model: string): string {
  if (/argon/i.test(model)) return 'Gemini Argon';
  if (/^gemini/i.test(model)) return 'Gemini models';
  return /^(claude|gpt)/i.test(model) ? 'Claude and GPT models' : model;
}
