import type { BackgroundJob, Step } from '../events/events.ts';
import { Jobs } from '../transport/jobs.ts';
import type { Parent } from '../transport/subagents.ts';
import type { WireEvent } from '../transport/transport.ts';
import { AnswerReader } from './answer-reader.ts';
import { OpenSteps } from './open-steps.ts';
import type { ToolCall } from './wire.ts';

/** How long to wait for more, before agy's work counts as over. Undefined while it is surely not. */
type Remainder = { quietMs: number; isAnswerDue?: boolean } | undefined;

/** A tool call follows the size of its model call within 3 ms in every recording. */
const afterStopMs = 50;
const withoutHookMs = 1000;
/** The user's own Stop hooks may run before ours. */
const beforeStopMs = 3000;

/**
 * What agy is doing in one session, prompted or not. A prompt's reply does not end that: when a background job ends,
 * agy calls the model by itself, and only the Stop hook marks the end of that answer.
 */
export class Work {
  readonly answer: AnswerReader;
  readonly jobs: Jobs;
  readonly steps: OpenSteps;
  /** One of agy's own requests was rejected, which ends the model's turn without a word. */
  private wasRejected = false;
  /** The model is thinking or speaking, or has a step's result to answer. */
  isModelBusy = false;
  private modelCallStartedAt?: number;
  /** The model calls until a job's end has been answered. A call that had already begun does not know of it. */
  private callsOwed = 0;
  /** The model calls since an awaited command or a subagent ended. */
  private callsSinceJob = Number.POSITIVE_INFINITY;
  /** The model has worked since the last reply. */
  private isPastReply = false;
  /** The Stop hook's word. It comes by another pipe, and can overtake the text before it. */
  private stop?: { fullyIdle: boolean };
  /** The model has stopped with work left, and has been silent since. */
  private isLeftWaiting = false;
  /** The last job has ended since the model stopped to wait for it. Only a later Stop follows the answer. */
  private isWaitOver = false;

  constructor(
    parent: Parent,
    private readonly emit: (event: WireEvent) => void,
  ) {
    this.answer = new AnswerReader(emit);
    this.steps = new OpenSteps(parent.directory, parent.guest);
    this.jobs = new Jobs({
      ...parent,
      onJob: (job, answerDueFrom) => {
        if (answerDueFrom !== undefined) this.expectAnswer(answerDueFrom);
        parent.onJob(job);
      },
    });
  }

  get isAnswerDue(): boolean {
    return this.isModelBusy || this.callsOwed > 0;
  }

  /** The jobs that the idle model is waiting for. */
  waitingFor(): BackgroundJob[] {
    return this.isAnswerDue || this.stepsInForeground().length > 0 ? [] : this.jobs.awaited();
  }

  stepsInForeground(): Step[] {
    return this.steps.list().filter(({ id }) => !this.jobs.has(id));
  }

  prompted(): void {
    this.answer.startPrompt();
    this.isModelBusy = true;
    this.wasRejected = this.isWaitOver = false;
    this.stop = undefined;
  }

  modelOutput(): void {
    if (this.modelCallStartedAt !== undefined) return;
    this.modelCallStartedAt = Date.now();
    this.isLeftWaiting = false;
    if (!this.isAnswerDue && this.stepsInForeground().length === 0) this.jobs.timerFired();
    this.isModelBusy = this.isPastReply = true;
    this.wasRejected = false;
    this.goOnWithoutCommands();
  }

  modelCall(size: number): void {
    this.modelOutput();
    this.modelCallStartedAt = undefined;
    this.isModelBusy = false;
    this.callsOwed = Math.max(this.callsOwed - 1, 0);
    this.callsSinceJob++;
    this.jobs.subagents.parentCalledAt = Date.now();
    this.answer.modelCall(size);
  }

  toolCall(call: ToolCall): Step | undefined {
    const { step, isNew, wasRejected, overran } = this.steps.read(call) ?? {};
    if (!step) return undefined;
    this.answer.release();
    if (isNew && step.status === 'running' && !this.isPastReply && !this.isAnswerDue) this.jobs.timerFired();
    this.isPastReply = true;
    if (isNew) this.goOnWithoutCommands((other) => other.id !== step.id && isDaemon(other));
    if (overran) this.callsSinceJob = 0;
    if (step.status !== 'running') this.isModelBusy ||= !wasRejected;
    this.emit(isNew || step.status !== 'running' ? { type: 'step', step } : { type: 'alive' });
    this.jobs.read(step);
    return step;
  }

  rejected(stepId: string): void {
    this.wasRejected = true;
    this.steps.reject(stepId);
  }

  /** A step at the hook comes after any Stop that came before it. */
  reachedHook(): void {
    this.stop = undefined;
  }

  stopped(fullyIdle: boolean): void {
    this.stop = { fullyIdle };
    this.isLeftWaiting = !fullyIdle;
    this.isWaitOver = false;
    if (fullyIdle) this.jobs.allIdle();
  }

  /** The last prompt has had its reply, which agy sends after its Stop hooks have run. */
  replied(): void {
    this.goOnWithoutCommands();
    this.steps.keep(({ id }) => this.jobs.has(id));
    this.isModelBusy = this.isPastReply = false;
    this.modelCallStartedAt = undefined;
    void this.jobs.subagents.look();
    // All the output before the reply came before the last Stop, in whatever order the two were read.
    if (this.isWaitOver) this.callsOwed ||= 1;
    if (this.stop?.fullyIdle) this.callsOwed = 0;
    else if (this.stop) {
      this.isLeftWaiting = true;
      if (this.hasUnansweredJob) this.callsOwed ||= 1;
      this.stop = undefined;
    }
  }

  /** What is left when no prompt and no request is open. */
  remainder(hasHook: boolean): Remainder {
    const { stop, isAnswerDue, isPastReply } = this;
    const isInStep = this.stepsInForeground().length > 0;
    const hasJobs = this.jobs.awaited().length > 0;
    if (this.wasRejected) return { quietMs: !isPastReply ? 0 : isInStep ? withoutHookMs : afterStopMs };
    if (this.answer.endsInNotice) return { quietMs: stop ? afterStopMs : withoutHookMs };
    if (stop?.fullyIdle && (isAnswerDue || isInStep || hasJobs)) return { quietMs: withoutHookMs };
    if (isInStep) return undefined;
    if (isAnswerDue || this.hasUnansweredJob) return { quietMs: 0, isAnswerDue: true };
    if (hasJobs) return undefined;
    return { quietMs: !isPastReply ? 0 : stop ? afterStopMs : hasHook ? beforeStopMs : withoutHookMs };
  }

  giveUpOnAnswer(): void {
    this.isModelBusy = this.isPastReply = false;
    this.modelCallStartedAt = undefined;
    this.callsOwed = 0;
    this.callsSinceJob = Number.POSITIVE_INFINITY;
  }

  /** The turn is over. What is still running goes on, and no turn waits for its commands. */
  close(): void {
    if (this.stop?.fullyIdle) this.jobs.giveUpOnCommands();
    this.steps.keep(({ id }) => this.jobs.has(id));
    this.answer.flush();
    this.giveUpOnAnswer();
    this.wasRejected = false;
    this.stop = undefined;
  }

  /** Nothing else explains why agy is not idle: the last model call had begun before that job ended. */
  private get hasUnansweredJob(): boolean {
    return this.stop?.fullyIdle === false && this.callsSinceJob <= 1 && this.jobs.list().length === 0;
  }

  private expectAnswer(from: number): void {
    this.callsSinceJob = 0;
    this.isWaitOver ||= this.stop?.fullyIdle === false && this.jobs.list().length === 0;
    if (!this.stop?.fullyIdle) this.stop = undefined;
    // A later model call has answered it, unless the model then stopped with nothing else to wait for.
    const isAwaited = this.isLeftWaiting && this.jobs.list().length === 0;
    if (from < this.jobs.subagents.parentCalledAt && !isAwaited) return;
    this.callsOwed = this.modelCallStartedAt !== undefined && this.modelCallStartedAt <= from ? 2 : 1;
  }

  /** agy does not say that it has sent a command to the background. It only goes on. */
  private goOnWithoutCommands(which: (step: Step) => boolean = () => true): void {
    for (const { step, startedAt } of this.steps.started())
      if (which(step)) this.jobs.sendToBackground(step, startedAt);
  }
}

const isDaemon = ({ action }: Step): boolean => action.kind === 'command' && action.isDaemon === true;
