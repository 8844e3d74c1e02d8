import { setTimeout as sleep } from 'node:timers/promises';
import prettyMs from 'pretty-ms';
import { requireAutomation, resolveAccount } from '../accounts/account.ts';
import { fallbackRoute, type Route } from '../catalog/route.ts';
import type { Engine } from '../engine.ts';
import { AgyError } from '../errors/agy-error.ts';
import { goOn } from '../events/follow-ups.ts';
import { Relay } from '../relay/relay.ts';
import { logRequest } from '../usage/request-log.ts';
import { Attempt, needsNewProcess } from './attempt.ts';
import type { Delivery, TurnRequest } from './request.ts';
import { Turn } from './turn.ts';

export function startTurn(engine: Engine, request: TurnRequest): Turn {
  const at = Date.now();
  const progress: Progress = { route: request.route, retries: 0 };
  const turn = new Turn(request.route.account);
  const timeoutMs = request.timeoutMs ?? engine.config.timeoutMs;
  const timer = timeoutMs ? setTimeout(() => turn.cancel(timedOut(timeoutMs)), timeoutMs).unref() : undefined;
  void turn.ended.then(({ account, model, outcome, error, usage, firstTextMs }) => {
    clearTimeout(timer);
    const latencyMs = Date.now() - at;
    const { reason: route, model: asked = 'default' } = progress.route;
    const record = {
      at,
      account,
      model: model ?? asked,
      lane: request.lane,
      route,
      outcome,
      usage,
      latencyMs,
      firstTextMs,
    };
    setImmediate(() => logRequest(engine.config.stateDir, { ...record, errorKind: error?.kind }));
  });
  run(engine, request, turn, progress).then(
    (outcome) => turn.end(outcome),
    (error) => turn.end(progress.firstError ?? AgyError.from(error)),
  );
  return turn;
}

interface Progress {
  route: Route;
  /** Set once agy has the message. All that is ever sent after that is a request to go on. */
  sentTo?: { id: string; account: string };
  /** agy has answered or run something. */
  acted?: boolean;
  retries: number;
  recovered?: boolean;
  /** The failure that led to a fallback, which is what the user gets if that fails too. */
  firstError?: AgyError;
}

/** Makes attempts until one ends the turn, or a failure is final. */
async function run(
  engine: Engine,
  request: TurnRequest,
  turn: Turn,
  progress: Progress,
): Promise<'done' | 'cancelled'> {
  const relay = request.tools && new Relay(request.tools, { turn, waitMs: engine.config.toolWaitMs });
  for (;;) {
    const account = resolveAccount(engine.config, progress.route.account, request.connectedKey);
    if (request.automation) requireAutomation(account, request.automation);
    const attempt = new Attempt(engine, { ...request, relay, account, model: progress.route.model }, turn);
    try {
      return await attempt.run(
        progress.sentTo?.account === account.name ? goOnIn(progress.sentTo.id) : request.plan(account.name),
      );
    } catch (cause) {
      if (attempt.sentTo) progress.sentTo = { id: attempt.sentTo, account: account.name };
      progress.acted ||= attempt.acted;
      if (turn.signal.aborted) return 'cancelled';
      turn.closeSteps();
      await prepareNext(engine, turn, progress, AgyError.from(cause), attempt.sentTo !== undefined);
    }
  }
}

/** Sets `progress` up for another attempt, or throws the error if it is final. */
async function prepareNext(
  engine: Engine,
  turn: Turn,
  progress: Progress,
  error: AgyError,
  inTurn: boolean,
): Promise<void> {
  const fallback =
    error.kind === 'quota' && !progress.acted && !progress.firstError && fallbackRoute(engine.config, progress.route);
  if (fallback) {
    const text = `The quota for ${progress.route.model ?? 'this model'} is spent, so ${engine.config.fallback} takes this turn.`;
    turn.emit({ type: 'notice', text });
    progress.route = fallback;
    progress.firstError = error;
  } else if (inTurn && !progress.recovered && needsNewProcess(error)) {
    progress.recovered = true;
    turn.emit({ type: 'notice', text: `${error.what}. Restarting it, and asking it to go on.` });
  } else if (!inTurn && error.isTransient && progress.retries < retryAttempts()) {
    turn.emit({ type: 'progress', text: `… ${error.what}; trying again` });
    await sleep(250 * 2 ** progress.retries++, undefined, { signal: turn.signal });
  } else throw error;
}

const goOnIn = (id: string): Delivery => ({ resume: { id, required: true }, compose: () => goOn, isFollowUp: true });

function retryAttempts(): number {
  const value = process.env.AGY_RETRY_ATTEMPTS?.trim() || '1';
  if (/^[0-3]$/.test(value)) return Number(value);
  throw new AgyError({ kind: 'bad-input', message: `AGY_RETRY_ATTEMPTS must be 0, 1, 2 or 3, got "${value}".` });
}

function timedOut(ms: number): AgyError {
  const message = `The turn was stopped at its time limit of ${prettyMs(ms)}. Ask agy to go on, or raise the option "timeoutMs".`;
  return new AgyError({ kind: 'timeout', message });
}
