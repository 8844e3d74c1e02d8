import { setTimeout as sleep } from 'node:timers/promises';
import type { Content, ToolRequest, ToolResult } from '../events/events.ts';
import { CallBatch } from './call-batch.ts';
import { failure, type Pages, paginate, success } from './result-pages.ts';
import { resultTool } from './tool-list.ts';

/** The part of a turn that runs the caller's tools. */
export interface ToolRunner {
  ask(request: ToolRequest): void;
  readonly signal: AbortSignal;
  readonly ended: Promise<unknown>;
}

interface Execution {
  id: string;
  name: string;
  signature: string;
  pages: Promise<Pages>;
  /** How many of agy's calls are waiting for it now. */
  waiters: number;
  delivered: boolean;
  /** agy waited long enough for it that it may have given up. */
  wasSlow?: boolean;
  /** agy has changed something since it stopped waiting, so the same call could now give another result. */
  isStale?: boolean;
}

const overtakenMs = 250;

/** A turn's calls to the caller's tools. Each runs once, however long it takes, and even if agy is restarted. */
export class ToolCalls {
  readonly batch: CallBatch;
  private readonly executions: Execution[] = [];
  /** Handed to agy since its model last worked. */
  private readonly unread = new Set<Execution>();

  /** After `waitMs` agy is told that a call is still running, so that its own limit does not fail it. */
  constructor(
    private readonly turn: ToolRunner,
    private readonly waitMs: number,
  ) {
    this.batch = new CallBatch((request) => turn.ask(request));
  }

  /** `gone` fires when agy has given up on the answer. */
  async call(name: string, input: Record<string, unknown>, gone: AbortSignal): Promise<ToolResult> {
    const signature = JSON.stringify([name, input]);
    const twins = this.executions.filter((earlier) => earlier.signature === signature);
    // A model that has seen a call time out tends to make it again, and that can overtake the news of the time-out.
    const twin = twins.at(-1);
    if (twin && (twin.waiters > 0 || twin.wasSlow) && !this.batch.isGathering) await sleep(overtakenMs);
    const abandoned = twins.filter(isAbandoned);
    const repeated = abandoned.find(({ isStale }) => !isStale);
    if (repeated) return this.wait(repeated, 1, gone);
    // The new run's result takes their place.
    for (const execution of abandoned) execution.delivered = true;
    this.noteChange();
    return this.wait(this.execute(name, input, signature), 1, gone);
  }

  /** agy has started something that may change what a tool finds. */
  noteChange(): void {
    for (const execution of this.executions.filter(isAbandoned)) execution.isStale = true;
  }

  /** The model is at work, so it has the results so far. */
  noteModelOutput(): void {
    this.unread.clear();
  }

  /** A result that was handed to a frozen or dying agy has gone with it. */
  noteRestart(): void {
    for (const execution of this.unread) execution.delivered = false;
    this.unread.clear();
  }

  /** A text of our own, in pages if need be. */
  give(text: string, gone: AbortSignal): Promise<ToolResult> {
    return this.wait(this.add('', '', Promise.resolve(success(text))), 1, gone);
  }

  async read(id: unknown, page: unknown, gone: AbortSignal): Promise<ToolResult> {
    const execution = this.executions.find((candidate) => candidate.id === id);
    return execution
      ? this.wait(execution, Number(page) || 1, gone)
      : failure(`There is no result "${id}" in this turn.`);
  }

  /** Waits for the calls that agy gave up on, and returns their results as a message. */
  async undelivered(): Promise<Content[] | undefined> {
    const content: Content[] = [];
    for (const execution of this.executions.filter(({ delivered }) => !delivered)) {
      const { content: result, isError } = (await execution.pages)(1);
      execution.delivered = true;
      const advice = execution.isStale ? 'It started before your later steps.' : 'Do not repeat it.';
      const text = `Your earlier call of ${execution.name} has now ${isError ? 'failed' : 'ended'}. ${advice} Its result:`;
      content.push({ type: 'text', text }, ...result);
    }
    return content.length > 0 ? content : undefined;
  }

  private execute(name: string, input: Record<string, unknown>, signature: string): Execution {
    const { ended, signal } = this.turn;
    const result = new Promise<ToolResult>((respond) => {
      void ended.then(() => respond(failure('The turn has ended.')));
      this.batch.add({ type: 'tool', name, input, respond, signal });
    });
    return this.add(name, signature, result);
  }

  private add(name: string, signature: string, result: Promise<ToolResult>): Execution {
    const id = `r${this.executions.length + 1}`;
    const pages = result.then((whole) => paginate(id, whole));
    const execution = { id, name, signature, pages, waiters: 0, delivered: false };
    this.executions.push(execution);
    return execution;
  }

  private async wait(execution: Execution, page: number, gone: AbortSignal): Promise<ToolResult> {
    let timer: NodeJS.Timeout | undefined;
    const timeUp = new Promise<undefined>((resolve) => {
      timer = setTimeout(() => resolve(undefined), this.waitMs).unref();
      gone.addEventListener('abort', () => resolve(undefined));
      if (gone.aborted) resolve(undefined);
    });
    const since = performance.now();
    execution.waiters++;
    const pages = await Promise.race([execution.pages, timeUp]);
    execution.waiters--;
    execution.wasSlow ||= performance.now() - since > overtakenMs / 2;
    clearTimeout(timer);
    if (pages && !gone.aborted) {
      execution.delivered = true;
      if (execution.name) this.unread.add(execution);
      // agy may give up while the answer is on its way.
      gone.addEventListener('abort', () => (execution.delivered = false));
      return pages(page);
    }
    return success(
      `${execution.name} is still running. Do not call it again: call ${resultTool} with id "${execution.id}" to wait for it.`,
    );
  }
}

/** agy has neither got its result nor is waiting for it. */
const isAbandoned = ({ delivered, waiters }: Execution): boolean => !delivered && waiters === 0;
