import prettyMs from 'pretty-ms';
import { AgyError } from '../errors/agy-error.ts';
import type { BackgroundJob, Content } from '../events/events.ts';
import type { Parent } from '../transport/subagents.ts';
import type { Reply, WireEvent } from '../transport/transport.ts';
import { OpenRequests } from './open-requests.ts';
import { Outbox } from './outbox.ts';
import type { PromptReply } from './wire.ts';
import { Work } from './work.ts';

interface StreamContext extends Omit<Parent, 'onJob'> {
  send(content: Content[]): Promise<PromptReply>;
  hasHook(): boolean;
  /** Settles when agy has answered, or has been ended because it is frozen. */
  checkAlive(): Promise<void>;
  /** How long the model may be silent when an answer is due. */
  answerWithinMs: number;
  /** There is something to read, and no turn is reading. */
  onUnread(): void;
  onJobs(): void;
}

interface Reader {
  emit(event: WireEvent): void;
  resolve(reply: Reply): void;
  reject(error: AgyError): void;
  /** The ids of the jobs that it has been told are awaited. */
  awaited: string;
  waitsForJobs: boolean;
}

/** All that agy does in one session, read by one turn at a time until the work is over. */
export class Stream {
  readonly work: Work;
  readonly outbox: Outbox;
  readonly requests = new OpenRequests(() => this.review());
  /** Set while agy is being cancelled, and told of each change. */
  onCancelling?: () => void;
  private reader?: Reader;
  private unread: WireEvent[] = [];
  private quiet?: NodeJS.Timeout;

  constructor(private readonly context: StreamContext) {
    this.work = new Work({ ...context, onJob: (job) => this.onJob(job) }, (event) => this.emit(event));
    this.outbox = new Outbox({
      send: context.send,
      isBlocked: () => !this.requests.isEmpty,
      onPrompt: () => this.work.prompted(),
      onReply: (reply, isLast) => this.onReply(reply, isLast),
      onError: (error) => this.end(error),
    });
  }

  get isRead(): boolean {
    return this.reader !== undefined;
  }

  get hasUnread(): boolean {
    return this.unread.length > 0 || !this.requests.isEmpty;
  }

  /** Sends `content`, if there is any, and reads on from where an earlier reader has got to. */
  read(content: Content[], emit: (event: WireEvent) => void): Promise<Reply> {
    const { work, reader: earlier } = this;
    if (earlier) work.jobs.stopAwaitingCommands();
    const openSteps = earlier ? work.stepsInForeground() : [];
    if (earlier) this.detach('taken-over');
    return new Promise((resolve, reject) => {
      this.reader = { emit, resolve, reject, awaited: '', waitsForJobs: true };
      for (const step of openSteps) emit({ type: 'step', step });
      for (const event of this.unread.splice(0)) emit(event);
      this.requests.putTo(emit);
      if (content.length > 0 && !this.onCancelling) this.outbox.add(content, () => emit({ type: 'heard' }));
      this.review();
    });
  }

  steer(content: Content[], onHeard: () => void): boolean {
    if (!this.reader || this.onCancelling) return false;
    if (!this.outbox.isPromptOpen) this.work.jobs.stopAwaitingCommands();
    this.outbox.add(content, onHeard);
    this.review();
    return true;
  }

  /** The present reading ends when the model has stopped. A later one waits again. */
  stopWaiting(): void {
    if (this.reader) this.reader.waitsForJobs = false;
    this.review();
  }

  emit(event: WireEvent): void {
    if (this.reader) this.reader.emit(event);
    else if (event.type !== 'alive' && !this.onCancelling) this.unread.push(event);
  }

  /** Follows each change, and ends the reading when nothing is left. */
  review(): void {
    const { reader, work, outbox } = this;
    clearTimeout(this.quiet);
    this.quiet = undefined;
    if (this.onCancelling) return this.onCancelling();
    if (!reader) return this.hasUnread ? this.context.onUnread() : undefined;
    outbox.flush();
    this.reportWaiting(reader);
    if (!outbox.isEmpty || !this.requests.isEmpty || this.reader !== reader) return;
    if (!reader.waitsForJobs && !work.isModelBusy && work.stepsInForeground().length === 0) return this.end('done');
    const left = work.remainder(this.context.hasHook());
    if (left?.isAnswerDue) this.afterQuiet(this.context.answerWithinMs, () => this.giveUpOnAnswer());
    else if (left?.quietMs) this.afterQuiet(left.quietMs, () => this.endUnprompted());
    else if (left) this.end('done');
  }

  end(how: Reply['stop'] | AgyError): void {
    this.outbox.dropAll();
    this.work.close();
    this.detach(how);
  }

  /** agy does nothing more in this session, until it is prompted again. */
  halt(how: 'cancelled' | AgyError): void {
    this.requests.dropAll();
    this.work.jobs.stopAll();
    this.work.steps.cancelAll();
    this.end(how);
    this.unread = [];
  }

  private onReply(reply: PromptReply, isLast: boolean): void {
    const { work } = this;
    work.answer.count(reply);
    if (!isLast) return;
    try {
      const stop = work.answer.conclude(reply);
      if (this.onCancelling) return this.onCancelling();
      if (stop === 'cancelled') return this.halt(stop);
      work.replied();
      if (stop === 'cut' && this.outbox.isEmpty) return this.end(stop);
      this.review();
    } catch (error) {
      if (this.onCancelling) return this.onCancelling();
      work.replied();
      this.end(AgyError.from(error));
    }
  }

  private onJob(job: BackgroundJob): void {
    this.reader?.emit({ type: 'job', job });
    this.context.onJobs();
    // Not now: a job also changes in the middle of an update.
    queueMicrotask(() => this.review());
  }

  private reportWaiting(reader: Reader): void {
    const idleFor = this.work.waitingFor();
    // agy keeps a prompt open for a subagent. With only commands left it would have replied.
    const jobs = this.outbox.isEmpty || idleFor.some(({ kind }) => kind === 'subagent') ? idleFor : [];
    const awaited = jobs.map(({ id }) => id).join();
    if (awaited === reader.awaited) return;
    reader.awaited = awaited;
    reader.emit({ type: 'waiting', jobs });
  }

  private endUnprompted(): void {
    try {
      if (this.work.answer.endsInNotice) this.work.answer.throwIfFailed();
      this.end('done');
    } catch (error) {
      this.end(AgyError.from(error));
    }
  }

  private async giveUpOnAnswer(): Promise<void> {
    const { quiet } = this;
    await this.context.checkAlive();
    if (this.quiet !== quiet || !this.reader) return;
    const text = `agy has said nothing for ${prettyMs(this.context.answerWithinMs)}. If it has more to say, that will be shown when it comes.`;
    this.work.giveUpOnAnswer();
    this.emit({ type: 'notice', text });
    this.review();
  }

  private afterQuiet(ms: number, then: () => void): void {
    // If this thread was held up, what agy has written meanwhile is read between the two timers.
    this.quiet = setTimeout(() => (this.quiet = setTimeout(then, 5)), ms);
  }

  private detach(how: Reply['stop'] | AgyError): void {
    const { reader } = this;
    clearTimeout(this.quiet);
    this.reader = undefined;
    this.requests.putTo(undefined);
    const usage = this.work.answer.takeUsage();
    if (AgyError.is(how)) reader?.reject(how);
    else reader?.resolve({ stop: how, usage });
  }
}
