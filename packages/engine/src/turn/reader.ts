import prettyMs from 'pretty-ms';
import { AgyError } from '../errors/agy-error.ts';
import { addUsage, type BackgroundJob, type Content, type Denial, type Step } from '../events/events.ts';
import { retryWithoutHook } from '../hook/hook.ts';
import type { Conversation, ConversationSpec, Reply, WireEvent, WirePermission } from '../transport/transport.ts';
import type { TurnContext } from './context.ts';
import { documentEvent } from './documents.ts';
import { JobWatch } from './job-watch.ts';
import { Judge } from './judge.ts';
import type { Message, Messages } from './messages.ts';
import type { Turn } from './turn.ts';
import { Watchdog } from './watchdog.ts';

type ShownEvent = Exclude<WireEvent, { type: 'heard' | 'usage' }>;

/** Reads what a transport sends as a turn's events, one prompt after another. */
export class TurnReader {
  hasSpoken = false;
  /** agy has answered or run something. */
  hasActed = false;
  /** The denial that has stopped the model, if one has. */
  denial?: Denial;
  /** What to say after a step that failed only because agy cannot run our hook. */
  retry?: Content[];
  /** The prompt was cancelled by us, and not by the user. */
  hasCancelled = false;
  /** agy has only the start of a message, and its answer to that is not shown. */
  isMidMessage = false;
  private readonly judge: Judge;
  private readonly jobs: JobWatch;
  private messages?: Messages;
  private hasCheckedHook = false;

  constructor(
    private readonly context: TurnContext,
    readonly spec: ConversationSpec,
    readonly turn: Turn,
    readonly conversation: Conversation,
  ) {
    this.judge = new Judge(context, spec, turn, conversation, (denial, request) => this.onDenial(denial, request));
    this.jobs = new JobWatch(context, spec, turn, conversation, this.judge);
  }

  /** One message, until agy's work is over. It counts as heard with its last prompt. */
  async read({ content, rest = [], onHeard }: Message, messages?: Messages): Promise<Reply> {
    let prompt = content;
    for (const next of rest) {
      this.isMidMessage = true;
      const reply = await this.readPrompt(prompt, () => {}, messages);
      if (reply.stop === 'cancelled' || this.turn.signal.aborted) return reply;
      messages?.noteFollowUp();
      prompt = next;
    }
    this.isMidMessage = false;
    return this.readPrompt(prompt, onHeard, messages);
  }

  private async readPrompt(content: Content[], onHeard: () => void, messages?: Messages): Promise<Reply> {
    const { turn, conversation, context } = this;
    Object.assign(this, { messages, denial: undefined, retry: undefined, hasCancelled: false });
    const usedBefore = turn.result.usage;
    const cancel = (): void => conversation.cancel();
    turn.signal.addEventListener('abort', cancel);
    const watchdog = new Watchdog({
      limitMs: context.config.idleTimeoutMs,
      isPaused: () => turn.isWaiting || this.jobs.isBusy,
      onSilence: (ms) => turn.emit({ type: 'progress', text: `… still waiting for agy (${prettyMs(ms)})` }),
      // A frozen agy never reports the end of a command.
      onLongPause: () => (this.jobs.isBusy || this.jobs.isModelIdle) && conversation.checkAlive?.(),
    });
    try {
      const replied = conversation.prompt(content, (event) => {
        watchdog.feed();
        if (event.type === 'heard') onHeard();
        else if (event.type === 'usage') turn.result.usage = addUsage(usedBefore, event.usage);
        else this.receiveSafely(event);
      });
      turn.whenToldToStopWaiting(conversation.background?.stopWaiting);
      const reply = await Promise.race([replied, watchdog.stalled]);
      if (!reply) throw this.giveUp();
      turn.result.usage = addUsage(usedBefore, reply.usage);
      if (reply.stop !== 'cancelled') onHeard();
      if (reply.stop === 'done') this.judge.reportOpenSteps();
      if (reply.stop === 'taken-over') turn.leaveSteps(() => true);
      await this.jobs.settle();
      // Where a cancel ends the process, only a restart can go on.
      if (this.retry && !conversation.background)
        throw new AgyError({
          kind: 'failed',
          what: 'agy cannot run the hook that checks its steps',
          needsRestart: true,
        });
      return reply;
    } catch (error) {
      if (!AgyError.is(error) || !conversation.background || !conversation.hook?.giveUpIfBroken(error.message))
        throw error;
      this.retry = retryWithoutHook;
      return { stop: 'done', usage: turn.result.usage };
    } finally {
      turn.signal.removeEventListener('abort', cancel);
      turn.whenToldToStopWaiting(undefined);
      watchdog.stop();
      this.jobs.waitFor([]);
    }
  }

  /** No model call is under way, so the next one reads a message that is sent now. */
  get isModelIdle(): boolean {
    return this.jobs.isModelIdle;
  }

  /** A new message from the user outweighs an earlier rejection. */
  noteSteering(): void {
    this.judge.judgeAgain();
  }

  /** For the end of the turn. A command that outlasts it is shown again when it ends. */
  leaveJobsRunning(): void {
    const jobs = (!this.hasCancelled && this.conversation.background?.list()) || [];
    this.turn.leaveSteps((id) => jobs.some((job) => job.id === id));
  }

  close(): void {
    this.judge.close();
    this.jobs.close();
  }

  private giveUp(): AgyError {
    this.cancel();
    const what = `agy was silent for ${prettyMs(this.context.config.idleTimeoutMs)}`;
    return new AgyError({ kind: 'timeout', what, fix: 'Ask it to go on, or raise the option "idleTimeoutMs".' });
  }

  /** An exception would otherwise end the connection, which other chats share. */
  private receiveSafely(event: ShownEvent): void {
    try {
      this.receive(event);
    } catch (error) {
      this.turn.cancel(AgyError.from(error));
    }
  }

  private receive(event: ShownEvent): void {
    const { turn, conversation, spec } = this;
    const relayError = spec.relay?.watch(event);
    if (relayError) return turn.cancel(relayError);
    this.jobs.read(event);
    if (this.isMidMessage && (event.type === 'text' || event.type === 'thought')) return;
    switch (event.type) {
      case 'alive':
        if (event.contextLimit && conversation.model)
          this.context.catalog.noteContextSize(conversation.model.id, event.contextLimit);
        return;
      case 'text':
        if (event.text.trim()) this.onSpeech();
        return turn.emit(event);
      case 'context':
        this.messages?.noteModelCall();
        // A size with no text before it may only be that of a session that has just been opened.
        if (this.hasSpoken && !spec.command) this.checkHook();
        return turn.emit(event);
      case 'step':
        return this.onStep(event.step);
      case 'permission':
        return this.judge.decide(event);
      case 'question':
        return turn.ask(event);
      case 'job':
      case 'waiting':
        return;
      default:
        turn.emit(event);
    }
  }

  private onSpeech(): void {
    this.hasSpoken = this.hasActed = true;
    if (this.denial?.feedback) this.denial = undefined;
  }

  private onStep(reported: Step): void {
    const { turn, conversation, spec } = this;
    this.hasActed = true;
    if (reported.status === 'failed' && conversation.hook?.giveUpIfBroken(reported.output ?? '')) {
      this.retry = retryWithoutHook;
      this.cancel();
    }
    if (reported.status !== 'running') this.checkHook();
    if (spec.relay?.owns(reported)) return;
    const step = this.judge.marked(reported);
    // It began in an earlier turn.
    if (step.status !== 'running' && !turn.hasOpenStep(step.id) && conversation.background)
      turn.emit({ type: 'step', step: { ...step, status: 'running', output: undefined, exitCode: undefined } });
    turn.emit({ type: 'step', step });
    this.judge.watch(step, this.hasCancelled);
    const document = documentEvent(step, spec.account.agyDir, conversation.id);
    if (document) turn.emit(document);
  }

  private onDenial(denial: Denial, { at, step }: WirePermission): void {
    // At the hook, feedback is the step's result, and the model goes on.
    if (denial.feedback && at === 'hook') return;
    const stopsModel = at === 'request' && step.subagent === undefined;
    // The user has said what to do instead.
    if (!denial.feedback && !stopsModel && this.messages?.hasUnreadSteering) return;
    this.denial = denial;
    if (denial.feedback || stopsModel) return;
    const isAsker = ({ kind, title }: BackgroundJob): boolean => kind === 'subagent' && title === step.subagent;
    const jobs = this.conversation.background?.list() ?? [];
    // A cancel would end every job, the user's dev server included.
    if (jobs.length <= 1 && jobs.every(isAsker)) return this.cancel();
    this.judge.denyAll(denial);
    // A subagent ends once it is denied everything, and would ask again if it outlasted the turn.
    if (!jobs.some(({ kind }) => kind === 'subagent')) this.conversation.background?.stopWaiting();
  }

  private cancel(): void {
    this.hasCancelled = true;
    this.conversation.cancel();
  }

  /** By the end of a model call, a hook that works has reported in. */
  private checkHook(): void {
    if (this.hasCheckedHook) return;
    this.hasCheckedHook = true;
    const text = this.conversation.hook?.problem();
    if (text) this.turn.emit({ type: 'notice', text, standing: true });
  }
}
