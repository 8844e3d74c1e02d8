import { setMaxListeners } from 'node:events';
import { AgyError } from '../errors/agy-error.ts';
import { EventQueue } from '../events/event-queue.ts';
import {
  noUsage,
  type PermissionRequest,
  type QuestionRequest,
  type Step,
  type ToolRequest,
  type TurnEnd,
  type TurnEvent,
} from '../events/events.ts';
import type { Delivery } from './request.ts';

/** One turn of agy, as its caller sees it. It can be read in several goes, and ends exactly once. */
export class Turn {
  /** What is known so far of how the turn will end. */
  readonly result: Omit<TurnEnd, 'type' | 'outcome' | 'error'>;
  /** Set while a message can be added to the running prompt. */
  steer?: (delivery: Delivery) => void;
  /** Told when the turn starts and stops waiting for its caller. */
  onWaiting?: (isWaiting: boolean) => void;
  private openRequests = 0;
  private readonly queue = new EventQueue();
  private readonly stop = new AbortController();
  private readonly openSteps = new Map<string, { step: Step; startedAt: number }>();
  private readonly startedAt = performance.now();
  private isOver = false;
  private onEnd = (_end: TurnEnd): void => {};
  readonly ended = new Promise<TurnEnd>((resolve) => (this.onEnd = resolve));

  constructor(account: string) {
    // Each of a round of parallel tool calls listens.
    setMaxListeners(0, this.stop.signal);
    this.result = { account, usage: noUsage };
  }

  /** Fires when the turn is ended from outside, while agy may still be working. */
  get signal(): AbortSignal {
    return this.stop.signal;
  }

  get runsStep(): boolean {
    return this.openSteps.size > 0;
  }

  get isWaiting(): boolean {
    return this.openRequests > 0;
  }

  /** The events since the last call. Waits for one, or for `wake`. */
  take(): Promise<TurnEvent[]> {
    return this.queue.take();
  }

  wake(): void {
    this.queue.nudge();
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
    this.end(error ?? 'cancelled');
    this.stop.abort();
  }

  emit(event: Exclude<TurnEvent, TurnEnd>): void {
    if (this.isOver) return;
    if (event.type === 'text') this.result.firstTextMs ??= performance.now() - this.startedAt;
    this.queue.push(event.type === 'step' ? { type: 'step', step: this.timed(event.step) } : event);
  }

  /** Emits a request, and counts the turn as waiting until it is answered or no longer matters. */
  ask<Request extends PermissionRequest | QuestionRequest | ToolRequest>(request: Request): void {
    let isOpen = true;
    const close = (): void => {
      request.signal.removeEventListener('abort', close);
      if (isOpen && --this.openRequests === 0) this.onWaiting?.(false);
      isOpen = false;
    };
    if (this.openRequests++ === 0) this.onWaiting?.(true);
    request.signal.addEventListener('abort', close);
    const respond = (answer: never): void => {
      close();
      request.respond(answer);
    };
    this.emit({ ...request, respond });
  }

  /** A step that agy never reported on again must not be shown as passed. */
  closeSteps(): void {
    for (const { step } of this.openSteps.values())
      this.emit({ type: 'step', step: { ...step, status: 'unfinished' } });
  }

  end(how: 'done' | 'cancelled' | AgyError): void {
    if (this.isOver) return;
    this.closeSteps();
    this.isOver = true;
    this.steer = undefined;
    const end: TurnEnd = AgyError.is(how)
      ? { type: 'end', outcome: 'failed', error: how, ...this.result }
      : { type: 'end', outcome: how, ...this.result };
    this.queue.push(end);
    this.onEnd(end);
  }

  /** Remembers that agy asked about a step, in case it never finishes. */
  markAsked(step: Step): void {
    const open = this.openSteps.get(step.id);
    if (open) open.step = step;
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
