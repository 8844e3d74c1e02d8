import prettyMs from 'pretty-ms';
import type { Route } from '../catalog/route.ts';
import type { Lane } from '../config/limits.ts';
import { AgyError } from '../errors/agy-error.ts';
import { logRequest } from '../usage/request-log.ts';
import type { TurnContext } from './context.ts';
import { Turn } from './turn.ts';

interface TurnFacts {
  /** Read when the turn ends, by when a fallback may have changed it. */
  route: Route;
  lane: Lane;
  timeoutMs?: number;
}

/** A turn with its time limit running, which is logged when it ends. */
export function openTurn({ config, turns, prices }: TurnContext, facts: TurnFacts): Turn {
  const [at, startedAt] = [Date.now(), performance.now()];
  const turn = new Turn(facts.route.account, (result) => prices.costOf(result));
  const { lane, timeoutMs = config.timeoutMs } = facts;
  const timer = timeoutMs ? setTimeout(() => turn.cancel(timedOut(timeoutMs)), timeoutMs).unref() : undefined;
  turns.add(turn);
  void turn.ended.then(({ account, model, outcome, error, usage, firstTextMs, isIncomplete, cost }) => {
    turns.delete(turn);
    clearTimeout(timer);
    const latencyMs = Math.round(performance.now() - startedAt);
    const { reason: route, model: asked = 'default' } = facts.route;
    const record = { at, account, model: model ?? asked, lane, route, outcome, usage, latencyMs, firstTextMs };
    const spent = { conversations: [...turn.sentTo], isIncomplete, costUsd: cost?.usd };
    setImmediate(() => logRequest(config.stateDir, { ...record, ...spent, errorKind: error?.kind }));
  });
  return turn;
}

const timedOut = (ms: number): AgyError =>
  new AgyError({
    kind: 'timeout',
    what: `The turn was stopped at its time limit of ${prettyMs(ms)}`,
    fix: 'Ask agy to go on, or raise the option "timeoutMs".',
  });
