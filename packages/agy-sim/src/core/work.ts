import { setMaxListeners } from 'node:events';
import { flush } from '../runtime/output.ts';
import type { Step } from '../script/steps.ts';

/** Something that goes on without the model, and wakes it when it ends. */
export interface Job {
  /** Resolves with what the model is told, if anything. It never rejects. */
  done: Promise<string | undefined>;
  /** The subagent that reports. Any other job is a task of the conversation. */
  sender?: string;
  /** What the model does then. */
  steps: Step[];
  /** What the model says before it stops to wait. Without this, its script goes on at once. */
  waiting?: Step;
  /** The prompt stays open during the wait. */
  holdsPrompt?: boolean;
  /** A `Stop` hook is told `fullyIdle` in spite of it. */
  hidden?: boolean;
  /** The tool results from before the wait. */
  results?: string[];
}

/** The background jobs of a session. They wake its model one at a time, and only between turns. */
export class Work {
  private readonly jobs = new Set<Job>();
  private readonly ended = new Set<Job>();
  private readonly wake: (job: Job) => void;
  private controller = new AbortController();
  private isBusy = false;

  constructor(wake: (job: Job) => void) {
    this.wake = wake;
  }

  /** Aborts when the work that has been started so far is cancelled. */
  get signal(): AbortSignal {
    setMaxListeners(0, this.controller.signal);
    return this.controller.signal;
  }

  get isIdle(): boolean {
    return [...this.jobs].every(({ hidden }) => hidden);
  }

  add(job: Job): void {
    this.jobs.add(job);
    void job.done.then(() => {
      if (this.jobs.has(job)) this.ended.add(job);
      return this.wakeNext();
    });
  }

  remove(job: Job): void {
    this.jobs.delete(job);
    this.ended.delete(job);
  }

  /** Holds the jobs back while a turn has the model. */
  async during<T>(turn: () => Promise<T>): Promise<T> {
    this.isBusy = true;
    try {
      return await turn();
    } finally {
      this.isBusy = false;
      if (this.ended.size) void this.wakeNext();
    }
  }

  stop(): void {
    this.jobs.clear();
    this.ended.clear();
    this.controller.abort();
    this.controller = new AbortController();
  }

  private async wakeNext(): Promise<void> {
    // Lets the reply to the last prompt out first.
    await flush();
    const [job] = this.ended;
    if (!job || this.isBusy) return;
    this.remove(job);
    this.wake(job);
  }
}
