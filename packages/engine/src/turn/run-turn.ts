import { setTimeout as sleep } from 'node:timers/promises';
import { requireAutomation, resolveAccount } from '../accounts/account.ts';
import { withAdviceFor } from '../accounts/advice.ts';
import { fallbackRoutes, type Route } from '../catalog/route.ts';
import { AgyError, type AgyErrorKind } from '../errors/agy-error.ts';
import type { Content } from '../events/events.ts';
import { goOn } from '../events/follow-ups.ts';
import { Relay } from '../relay/relay.ts';
import { Attempt } from './attempt.ts';
import { Claims } from './claims.ts';
import type { TurnContext } from './context.ts';
import type { Delivery } from './delivery.ts';
import { openTurn } from './open-turn.ts';
import type { TurnRequest } from './request.ts';
import type { Turn } from './turn.ts';
import { newsHandler } from './unprompted.ts';

/** A fallback that lacks its model, its key, its price or its budget gives way to the next. */
const unusable: AgyErrorKind[] = ['unknown-model', 'signed-out', 'bad-input', 'limited'];

export function runTurn(context: TurnContext, request: TurnRequest): Turn {
  const run = new TurnRun(context, request);
  void run.toEnd();
  return run.turn;
}

/** Makes attempts until one ends the turn, or a failure is final. */
class TurnRun {
  readonly turn: Turn;
  private readonly facts: { route: Route };
  private readonly claims: Claims;
  /** How to go on with what an earlier attempt on this account began. */
  private next?: { account: string; delivery: Delivery };
  private hasActed = false;
  private retries = 0;
  private restartedFor?: AgyError;
  /** The error of each route that a fallback has taken over from. */
  private readonly spent: AgyError[] = [];

  constructor(
    private readonly context: TurnContext,
    private readonly request: TurnRequest,
  ) {
    const facts = { route: request.route, lane: request.lane, timeoutMs: request.timeoutMs };
    this.facts = facts;
    this.turn = openTurn(context, facts);
    this.claims = new Claims(context, this.turn, request);
  }

  async toEnd(): Promise<void> {
    const { turn, claims } = this;
    const ending = await this.attempts().catch(AgyError.from);
    // Only now, so that a failure that was recovered from is not held against the account.
    claims.release(turn.signal.aborted || ending === 'cancelled' ? 'neutral' : ending === 'done' ? 'ok' : ending);
    turn.end(AgyError.is(ending) ? this.withEarlierCauses(ending) : ending);
  }

  private async attempts(): Promise<'done' | 'cancelled'> {
    const { context, turn, claims } = this;
    // An open conversation keeps its spec, and `plan` would keep the whole chat in memory with it.
    const { plan: _, onAside, gate, review, ...setup } = this.request;
    if (review) turn.review = await review;
    if (gate) await gate(turn.signal);
    const relay = setup.tools && new Relay(setup.tools, { turn, waitMs: context.config.toolWaitMs });
    for (;;) {
      const { route } = this.facts;
      const account = resolveAccount(context.config, route.account, setup.connectedKey);
      if (setup.automation) requireAutomation(account, setup.automation);
      const onNews = newsHandler(context, { account, directory: setup.directory, lane: setup.lane, onAside });
      const attempt = new Attempt(context, { ...setup, relay, account, model: route.model, onNews }, turn, claims);
      try {
        return await attempt.run(
          this.next?.account === account.name ? this.next.delivery : this.request.plan(account.name),
        );
      } catch (cause) {
        if (turn.signal.aborted) return 'cancelled';
        turn.closeSteps();
        const error = withAdviceFor(account, cause);
        if (error.needsRestart) relay?.calls?.noteRestart();
        await this.prepareNext(attempt, account.name, error);
      }
    }
  }

  /** Gets ready for another attempt, or throws the error if it is final. */
  private async prepareNext(attempt: Attempt, account: string, error: AgyError): Promise<void> {
    const { context, turn, facts } = this;
    const { sentTo, unconfirmed } = attempt;
    this.hasActed ||= attempt.hasActed;
    if (unconfirmed?.resume?.required && !attempt.isUnstored) throw error;
    if (unconfirmed) this.next = { account, delivery: again(unconfirmed, attempt.isUnstored) };
    else if (sentTo) this.next = { account, delivery: goOnIn(sentTo, attempt.toGoOn ?? goOn) };
    const isSpent = error.kind === 'quota';
    const mayFallBack = !this.hasActed && (isSpent || (this.spent.length > 0 && unusable.includes(error.kind)));
    const fallback = mayFallBack && fallbackRoutes(context.config, this.request.route)[this.spent.length];
    if (fallback) {
      const prefix = fallback.account === account ? '' : `${fallback.account}/`;
      const why = isSpent ? `The quota for ${facts.route.model ?? 'this model'} is spent, so` : `${error.what}. So`;
      const text = `${why} ${prefix}${fallback.model ?? 'default'} takes this turn.`;
      turn.emit({ type: 'notice', text });
      this.claims.releaseSlot(error);
      facts.route = fallback;
      this.spent.push(error);
    } else if (sentTo && error.needsRestart && !this.restartedFor && (unconfirmed || !attempt.isStuck)) {
      this.restartedFor = error;
      const then = unconfirmed ? 'sending the message again' : 'asking it to go on';
      turn.emit({ type: 'notice', text: `${error.what}. Restarting it, and ${then}.` });
    } else if (!sentTo && error.isTransient && this.retries < retryAttempts()) {
      turn.emit({ type: 'progress', text: `… ${error.what}; trying again` });
      await sleep(250 * 2 ** this.retries++, undefined, { signal: turn.signal });
    } else throw error;
  }

  private withEarlierCauses(last: AgyError): AgyError {
    const { restartedFor, spent } = this;
    const error = restartedFor && restartedFor.kind !== last.kind ? restartedFor.followedBy('The restart', last) : last;
    return spent.reduceRight((later, earlier) => earlier.followedBy('The fallback', later), error);
  }
}

const goOnIn = (id: string, words: Content[]): Delivery => ({
  resume: { id, required: true },
  compose: () => words,
  isFollowUp: true,
});

/**
 * An unconfirmed message goes to a new conversation, with the rest of the history. One that is required, or that the
 * caller did not fill, cannot be made again. It gets the message if it surely lacks it.
 */
function again({ resume, ...delivery }: Delivery, isUnstored: boolean): Delivery {
  const stays = resume && isUnstored && (resume.required || resume.stamp === undefined);
  return stays ? { ...delivery, resume: { ...resume, stamp: undefined } } : delivery;
}

function retryAttempts(): number {
  const value = process.env.AGY_RETRY_ATTEMPTS?.trim() || '1';
  if (/^[0-3]$/.test(value)) return Number(value);
  throw new AgyError({ kind: 'bad-input', message: `AGY_RETRY_ATTEMPTS must be 0, 1, 2 or 3, got "${value}".` });
}
