import type { AgyError } from '../errors/agy-error.ts';
import type { BackgroundJob, Verdict } from '../events/events.ts';
import type { Hook } from '../hook/hook.ts';
import type { HookAnswer, HookCall } from '../hook/listeners.ts';
import { hookAnswer } from '../transport/hook-answer.ts';
import { Jobs } from '../transport/jobs.ts';
import type { ConversationSpec } from '../transport/transport.ts';
import { type Ending, Exchange } from './exchange.ts';
import { stepId } from './read-step.ts';
import type { StreamProcess } from './stream-process.ts';
import type { StepUpdate, StreamEvent } from './wire.ts';

interface Owner {
  readonly id: string;
  readonly spec: ConversationSpec;
  /** Whether the hook has to approve a step, which agy would otherwise deny for want of a way to ask. */
  readonly approvesSteps: boolean;
}

interface Listener {
  onUnprompted(exchange: Exchange): void;
  onJobChange(): void;
}

/** No recording shows how agy ends what it says unprompted. A tool call follows its text within milliseconds. */
const quietAfterAnswerMs = 1000;

/** Follows one process's output and hook, during turns and between them, and gives each event to an exchange. */
export class Follower {
  /** Servers and timers. Anything else holds agy's result back until it has ended. */
  readonly jobs: Jobs;
  private latest?: Exchange;
  /** agy may act by itself, so a result need not be the reply to our message. */
  private mayWake = false;
  private death?: AgyError;
  private quietTimer?: NodeJS.Timeout;

  constructor(
    private readonly owner: Owner,
    private readonly listener: Listener,
  ) {
    const { account, directory } = owner.spec;
    this.jobs = new Jobs({
      agyDir: account.agyDir,
      guest: account.guest,
      id: owner.id,
      directory,
      onJob: (job) => this.onJob(job),
    });
  }

  get current(): Exchange | undefined {
    return this.latest?.isOver ? undefined : this.latest;
  }

  /** Comes once agy has named the conversation. */
  follow(agy: StreamProcess, hook: Hook): void {
    agy.onEvent = (event) => this.read(event);
    hook.listen(this.owner.id, {
      directory: this.owner.spec.directory,
      onStep: (call) => this.judge(call),
      onStop: ({ fullyIdle, subagent }) => fullyIdle && !subagent && this.jobs.allIdle(),
    });
    void agy.ended.then((error) => {
      this.death = error;
      this.end(error);
      this.jobs.stopAll();
    });
  }

  /** Starts the exchange for a message. agy finishes what it is doing first, and that becomes part of it. */
  begin(): Exchange {
    this.end('taken-over');
    const exchange = new Exchange(this.owner.id, this.owner.spec, true);
    this.latest = exchange;
    if (this.death) exchange.end(this.death);
    return exchange;
  }

  private end(ending: Ending): void {
    clearTimeout(this.quietTimer);
    const exchange = this.current;
    for (const step of exchange?.reader.unfinished ?? []) {
      if (step.action.kind === 'command' && step.action.isDaemon) this.jobs.sendToBackground(step, Date.now());
    }
    this.mayWake ||= this.jobs.list().length > 0;
    exchange?.end(ending);
  }

  private read(event: StreamEvent): void {
    if (event.event === 'step_update') return this.readStep(event.step_update);
    if (event.event !== 'result') return;
    const { isPrompted, isHeard } = this.current ?? {};
    const isEarlier =
      this.mayWake && isPrompted && !isHeard && !this.owner.spec.command && event.result.status === 'SUCCESS';
    if (isEarlier) return;
    this.current?.noteHeard();
    this.end(event.result);
  }

  private async judge(call: HookCall): Promise<HookAnswer> {
    let verdict: Verdict | undefined;
    // A step that still waits when a new message takes over is put to that turn.
    for (let exchange: Exchange | undefined = this.current ?? this.wake(); exchange; exchange = this.current) {
      verdict = await exchange.ask(call);
      if (verdict || call.signal.aborted) break;
    }
    if (!verdict?.allow) return hookAnswer(verdict, call.step);
    return { decision: this.owner.approvesSteps ? 'auto_approve' : 'pass' };
  }

  private readStep(update: StepUpdate): void {
    const id = stepId(this.owner.id, update.step_index);
    if (this.jobs.has(id)) return this.readServer(id, update);
    const exchange = this.current ?? this.wake();
    if (!this.mayWake || update.step_type === 'user_input') exchange.noteHeard();
    const step = exchange.reader.read(update);
    if (step?.action.kind === 'timer') this.jobs.read(step);
    clearTimeout(this.quietTimer);
    if (!exchange.isPrompted && exchange.reader.last === 'answer')
      this.quietTimer = setTimeout(() => this.end('quiet'), quietAfterAnswerMs).unref();
  }

  private readServer(id: string, { state }: StepUpdate): void {
    if (state !== 'ACTIVE') this.jobs.end(id, state === 'DONE' ? 'done' : 'stopped');
  }

  private wake(): Exchange {
    const { directory, mode } = this.owner.spec;
    const exchange = new Exchange(this.owner.id, { directory, mode }, false);
    this.latest = exchange;
    this.mayWake = true;
    this.jobs.timerFired();
    this.listener.onUnprompted(exchange);
    return exchange;
  }

  private onJob(job: BackgroundJob): void {
    this.current?.emit({ type: 'job', job });
    this.listener.onJobChange();
  }
}
