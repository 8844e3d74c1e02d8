import prettyMs from 'pretty-ms';
import { agyDirOf } from '../accounts/account.ts';
import type { Route } from '../catalog/route.ts';
import type { Lane } from '../config/limits.ts';
import { addCost } from '../cost/cost.ts';
import { AgyError } from '../errors/agy-error.ts';
import { addUsage } from '../events/events.ts';
import { logRequest } from '../usage/request-log.ts';
import { type SubagentUse, takeSubagentUse } from '../usage/subagent-use.ts';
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
  let uses: SubagentUse[] = [];
  const turn: Turn = new Turn(facts.route.account, (result) => {
    if (turn.subagents.size === 0) return prices.costOf(result);
    uses = takeSubagentUse(agyDirOf(config, result.account), turn.sentTo, at);
    const statuses = [...turn.subagents.values()];
    if (uses.length < statuses.length || statuses.some((status) => status !== 'done')) result.isIncomplete = true;
    // A subagent's transcript names no model, so it is priced as its parent's.
    const costs = uses.flatMap(({ calls }) => calls.map((usage) => prices.costOf({ ...result, usage })));
    return costs.reduce(addCost, prices.costOf(result));
  });
  const { lane, timeoutMs = config.timeoutMs } = facts;
  const timer = timeoutMs ? setTimeout(() => turn.cancel(timedOut(timeoutMs)), timeoutMs).unref() : undefined;
  turns.add(turn);
  void turn.ended.then(({ account, model, outcome, error, usage: own, firstTextMs, isIncomplete, cost }) => {
    turns.delete(turn);
    clearTimeout(timer);
    const latencyMs = Math.round(performance.now() - startedAt);
    const { reason: route, model: asked = 'default' } = facts.route;
    const usage = uses.flatMap(({ calls }) => calls).reduce((sum, call) => addUsage(call, sum), own);
    const subagents = uses.length > 0 ? uses.map(({ span }) => span) : undefined;
    const record = { at, account, model: model ?? asked, lane, route, outcome, usage, latencyMs, firstTextMs };
    const spent = { conversations: [...turn.sentTo], subagents, isIncomplete, costUsd: cost?.usd };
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
