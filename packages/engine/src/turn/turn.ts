import { setMaxListeners } from 'node:events';
import { AgyError } from '../errors/agy-error.ts';
import { EventQueue } from '../events/event-queue.ts';
import {
  type BackgroundJob,
  type Cost,
  noUsage,
  type PermissionRequest,
  type QuestionRequest,
  type Step,
  type ToolRequest,
  type TurnEnd,
  type TurnEvent,
} from '../events/events.ts';
import { maskingKeys } from '../text/secrets.ts';
import type { Delivery } from './delivery.ts';

/** Looks at the answer so far, and returns what to tell agy if it will not do. */
export type Review = () => string | undefined;

/** One turn of agy, as its caller sees it. It can be read in several goes, and ends exactly once. */
export class Turn {
  /** What is known so far of how the turn will end. */
  readonly result: Omit<TurnEnd, 'type' | 'outcome' | 'error'>;
  /** Set while a message can be added to the turn. */
  steer?: (delivery: Delivery) => void;
  /** Asked each time that agy has finished. */
  review?: Review;
  /** The conversations that a message was sent to. */
  readonly sentTo = new Set<string>();
  /** The latest status of each subagent, by its job's id. */
  readonly subagents = new Map<string, BackgroundJob['status']>();
  private waits = 0;
  private waitsForJobs = true;
  private onWaiting?: (isWaiting: boolean) => void;
  private onStopWaiting?: () => void;
  private listener?: (event: TurnEvent) => void;
  private readonly queue = new EventQueue<TurnEvent>();
  private readonly stop = new AbortController();
  private readonly openSteps = new Map<string, { step: Step; startedAt: number }>();
  private readonly startedAt = performance.now();
  private isOver = false;
  private onEnd = (_end: TurnEnd): void => {};
  readonly ended = new Promise<TurnEnd>((resolve) => (this.onEnd = resolve));

  constructor(
    account: string,
    private readonly costOf: (result: Turn['result']) => Cost | undefined,
  ) {
    // Each of a round of parallel tool calls listens.
    setMaxListeners(0, this.stop.signal);
    this.result = { account, usage: noUsage };
  }

  /** Fires when the turn is ended from outside, while agy may still be working. */
  get signal(): AbortSignal {
    return this.stop.signal;
  }

  /** The model is idle, until the caller answers or a background job ends. */
  get isWaiting(): boolean {
    return this.waits > 0;
  }

  /** The events since the last call. Waits for one, or for `wake`. */
  take(): Promise<TurnEvent[]> {
    return this.queue.take();
  }

  wake(): void {
    this.queue.nudge();
  }

  /** Hands over the events so far, and each later one as it happens, in place of `take`. */
  listen(listener: (event: TurnEvent) => void): void {
    // The listener may cause more events, which must not overtake these.
    while (!this.queue.isEmpty) for (const event of this.queue.takeNow()) listener(event);
    this.listener = listener;
  }

  async *[Symbol.asyncIterator](): AsyncGenerator<TurnEvent> {
    for (;;) {
      for (const event of await this.take()) {
        yield event;
        if (event.type === 'end') return;
      }
    }
  }

  /** Ends the turn at once, as failed if there is an `error`. agy is stopped in the background. */
  cancel(error?: AgyError): void {
    if (this.isOver) return;
    this.end(error ?? 'cancelled', () => this.stop.abort());
  }

  /** The turn ends when the model has stopped, and leaves its background work running. */
  stopWaiting(): void {
    this.waitsForJobs = false;
    this.onStopWaiting?.();
  }

  /** Says how to stop waiting for background work. */
  whenToldToStopWaiting(stopWaiting: (() => void) | undefined): void {
    this.onStopWaiting = stopWaiting;
    if (!this.waitsForJobs) stopWaiting?.();
  }

  watchWaiting(onWaiting: (isWaiting: boolean) => void): void {
    this.onWaiting = onWaiting;
    if (this.isWaiting) onWaiting(true);
  }

  /** Counts the turn as waiting until the result is called. */
  wait(): () => void {
    let isOpen = true;
    if (this.waits++ === 0) this.onWaiting?.(true);
    return () => {
      if (isOpen && --this.waits === 0) this.onWaiting?.(false);
      isOpen = false;
    };
  }

  emit(event: Exclude<TurnEvent, TurnEnd>): void {
    if (this.isOver) return;
    if (event.type === 'text') this.result.firstTextMs ??= performance.now() - this.startedAt;
    if (event.type === 'job' && event.job.kind === 'subagent') this.subagents.set(event.job.id, event.job.status);
    this.deliver(event.type === 'step' ? { type: 'step', step: this.timed(event.step) } : event);
  }

  /** Emits a request, and counts the turn as waiting until it is answered or no longer matters. */
  ask<Request extends PermissionRequest | QuestionRequest | ToolRequest>(request: Request): void {
    const goOn = this.wait();
    request.signal.addEventListener('abort', goOn);
    const respond = (answer: never): void => {
      request.signal.removeEventListener('abort', goOn);
      goOn();
      request.respond(answer);
    };
    this.emit({ ...request, respond });
  }

  hasOpenStep(id: string): boolean {
    return this.openSteps.has(id);
  }

  /** Keeps what has become known of a step, in case agy never reports on it again. */
  amendStep(id: string, change: Partial<Step>): void {
    const open = this.openSteps.get(id);
    if (open) open.step = { ...open.step, ...change };
  }

  /** These steps go on, and a later turn tells how they end. */
  leaveSteps(which: (id: string) => boolean): void {
    for (const id of this.openSteps.keys()) if (which(id)) this.openSteps.delete(id);
  }

  /** A step that agy never reported on again must not be shown as passed. */
  closeSteps(): void {
    for (const { step } of this.openSteps.values())
      this.deliver({ type: 'step', step: this.timed({ ...step, status: step.denial ? 'failed' : 'unfinished' }) });
  }

  /** `beforeTelling` runs when nothing can be added to the turn any more, and its caller does not yet know. */
  end(how: 'done' | 'cancelled' | AgyError, beforeTelling?: () => void): void {
    if (this.isOver) return;
    this.isOver = true;
    this.steer = undefined;
    beforeTelling?.();
    this.closeSteps();
    if (this.sentTo.size > 0) this.settleCost(how === 'done');
    const end: TurnEnd = AgyError.is(how)
      ? { type: 'end', outcome: 'failed', error: how, ...this.result }
      : { type: 'end', outcome: how, ...this.result };
    this.deliver(end);
    this.onEnd(end);
  }

  private readonly deliver = maskingKeys<TurnEvent>((event) => {
    if (this.listener) this.listener(event);
    else this.queue.push(event);
  });

  /** A model call that is cut short is never counted. */
  private settleCost(isDone: boolean): void {
    const { result } = this;
    if (!isDone || result.usage.isEstimate) result.isIncomplete = true;
    result.cost = this.costOf(result);
  }

  private timed(step: Step): Step {
    const now = performance.now();
    const startedAt = this.openSteps.get(step.id)?.startedAt ?? now;
    if (step.status === 'running') {
      this.openSteps.set(step.id, { step, startedAt });
      return step;
    }
    this.openSteps.delete(step.id);
    return { ...step, durationMs: step.durationMs ?? now - startedAt };
  }
}
