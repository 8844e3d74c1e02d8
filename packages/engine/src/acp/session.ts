import type { Model } from '../catalog/families.ts';
import type { AgyError } from '../errors/agy-error.ts';
import { type BackgroundJob, type Content, noUsage } from '../events/events.ts';
import type { Hook } from '../hook/hook.ts';
import type { Endpoint } from '../relay/endpoint.ts';
import { oneLine } from '../text/plain-text.ts';
import type { Conversation, ConversationSpec, Reply, WireEvent } from '../transport/transport.ts';
import type { Agent } from './agent.ts';
import { answerHook, subagentOf } from './answer-requests.ts';
import { awaitCancel } from './cancel.ts';
import { PromptWriter } from './prompt-writer.ts';
import { SessionSettings } from './settings.ts';
import { Stream } from './stream.ts';
import * as wire from './wire.ts';

/** agy retries a failing model call in silence for up to 157 s. */
const answerWithinMs = 180_000;

/** One conversation, open in an `agy acp` process. */
export class AcpSession implements Conversation {
  /** A turn has opened it, and has not finished. */
  inUse = true;
  lastUsed = Date.now();
  readonly stream: Stream;
  readonly hook?: Hook;
  readonly background = {
    list: (): BackgroundJob[] => this.stream.work.jobs.list(),
    stopWaiting: (): void => this.stream.stopWaiting(),
  };
  private readonly settings: SessionSettings;
  private readonly writer: PromptWriter;
  private readonly unlisten?: () => void;
  private cancelling?: Promise<void>;
  private abandoning?: Promise<boolean>;
  private closedBy?: AgyError;
  private isAnnounced = false;

  constructor(
    readonly id: string,
    readonly agent: Agent,
    public spec: ConversationSpec,
    opened: wire.OpenedSession,
    readonly personalPlan?: string,
    readonly endpoint?: Endpoint,
  ) {
    const { directory, account, instructions } = spec;
    this.hook = agent.hook;
    this.settings = new SessionSettings(opened, (method, params) =>
      agent.request(method, { sessionId: id, ...params }),
    );
    this.writer = new PromptWriter(agent, id, instructions, account.guest);
    this.stream = new Stream({
      id,
      directory,
      agyDir: account.agyDir,
      guest: account.guest,
      answerWithinMs: Math.min(answerWithinMs, agent.config.idleTimeoutMs / 2),
      send: (content) => this.writer.send(content, this.spec.command),
      checkAlive: () => agent.checkAlive(),
      hasHook: () => this.hook?.reportsStops === true,
      onUnread: () => this.announce(),
      onJobs: () => {
        this.lastUsed = Date.now();
        agent.onChange();
      },
    });
    const { work } = this.stream;
    this.unlisten = this.hook?.listen(id, {
      directory,
      // A denial that overtook its cancel, which goes by another pipe, would let the model go on.
      onStep: (call) => answerHook(this.stream, call).finally(() => this.cancelling),
      onStop: ({ fullyIdle, subagent }) => {
        if (subagent) work.jobs.subagents.noteStop(subagent.id, subagent.role, fullyIdle);
        else work.stopped(fullyIdle);
        this.stream.review();
      },
    });
  }

  get model(): Model | undefined {
    return this.settings.model;
  }

  /** Closing it would end something. */
  get isBusy(): boolean {
    return this.inUse || this.stream.isRead || this.cancelling !== undefined || this.background.list().length > 0;
  }

  async configure(spec: ConversationSpec): Promise<void> {
    this.spec = spec;
    this.endpoint?.attach(spec.relay);
    // A cancel that is still on its way would stop the new prompt.
    if (this.cancelling) await this.cancelling;
    await this.settings.apply(spec);
  }

  async prompt(content: Content[], emit: (event: WireEvent) => void): Promise<Reply> {
    if (this.closedBy) throw this.closedBy;
    return this.stream.read(this.writer.complete(content, this.spec, emit), emit);
  }

  steer(content: Content[], onHeard: () => void): boolean {
    const emit = (event: WireEvent): void => this.stream.emit(event);
    return this.stream.steer(this.writer.complete(content, this.spec, emit), onHeard);
  }

  cancel(): void {
    void this.stop();
  }

  /** Ends the model's work and every job. */
  stop(): Promise<void> {
    if (this.cancelling || this.closedBy) return this.cancelling ?? Promise.resolve();
    const { agent, stream, id } = this;
    agent.connection.notify('session/cancel', { sessionId: id });
    this.cancelling = awaitCancel(stream, agent.config.terminationGraceMs).then((obedience) => {
      if (obedience !== 'obeyed') agent.process.killCommandsOf(id);
      stream.halt('cancelled');
      if (obedience === 'ignored') this.abandon();
      stream.onCancelling = undefined;
      this.cancelling = undefined;
    });
    return this.cancelling;
  }

  checkAlive(): void {
    void this.agent.checkAlive();
  }

  abandon(): void {
    this.abandoning ??= this.agent.abandon(this);
  }

  async isStuck(): Promise<boolean> {
    return (await this.abandoning) === false;
  }

  finish(): void {
    this.inUse = false;
    // The relay holds the turn and all its tool results.
    this.spec = { ...this.spec, relay: undefined };
    this.endpoint?.attach(undefined);
    this.rest();
  }

  /** The process has ended, or the session is being closed. */
  closed(error: AgyError): void {
    if (this.closedBy) return;
    this.closedBy = error;
    const titles = this.background.list().map(({ title }) => `"${oneLine(title, 60)}"`);
    if (titles.length > 0 && !this.cancelling) {
      const notice = { type: 'notice', text: `${error.what}, which ended ${titles.join(', ')}.` } as const;
      if (this.stream.isRead) this.stream.emit(notice);
      else this.spec.onNews?.(notice);
    }
    this.stream.halt(this.cancelling ? 'cancelled' : error);
    this.stream.onCancelling?.();
    this.unlisten?.();
    this.endpoint?.close();
  }

  onUpdate(update: wire.Update): void {
    if (this.closedBy) return;
    const { stream } = this;
    const { work } = stream;
    const [kind, text] = [update.sessionUpdate, update.content?.text];
    if ((kind === 'agent_message_chunk' || kind === 'agent_thought_chunk') && typeof text === 'string') {
      stream.outbox.noteActivity();
      work.modelOutput();
      if (kind === 'agent_message_chunk') work.answer.text(text);
      else stream.emit({ type: 'thought', text });
    } else if (kind === 'tool_call' || kind === 'tool_call_update') {
      const call = wire.toolCall.safeParse(update).data;
      if (!call || subagentOf(call.toolCallId)) return;
      if (!work.jobs.has(call.toolCallId)) stream.outbox.noteActivity();
      work.toolCall(call);
    } else return this.onNews(update);
    stream.review();
  }

  private onNews(update: wire.Update): void {
    const news = wire.sessionNews.safeParse(update).data;
    if (!news) return;
    const { stream } = this;
    if (news.sessionUpdate === 'session_info_update' && news.title)
      this.spec.onNews?.({ type: 'title', title: oneLine(news.title) });
    this.settings.read(news);
    if (news.sessionUpdate !== 'usage_update') return;
    stream.emit({ type: 'alive', contextLimit: news.size || undefined });
    // One also follows the opening of a session.
    if (news.used === 0 || !(stream.isRead || stream.work.isAnswerDue)) return;
    stream.work.modelCall(news.used);
    if (!stream.outbox.isPromptOpen) stream.work.answer.flush();
    stream.review();
  }

  /** Offers what agy does by itself as a conversation of its own, which gives way to any turn that opens this one. */
  private announce(): void {
    if (this.inUse || this.isAnnounced || this.closedBy) return;
    this.isAnnounced = true;
    const { id, model, hook, background, stream } = this;
    const isTaken = (): boolean => this.inUse || stream.isRead;
    const conversation: Conversation = {
      ...{ id, model, hook, background },
      prompt: async (content, emit) =>
        isTaken() ? { stop: 'taken-over', usage: noUsage } : stream.read(content, emit),
      cancel: () => this.cancel(),
      checkAlive: () => this.checkAlive(),
      abandon: () => this.abandon(),
      finish: () => {
        this.isAnnounced = false;
        if (!isTaken()) this.rest();
      },
    };
    this.spec.onNews?.({ type: 'unprompted', conversation });
  }

  private rest(): void {
    this.lastUsed = Date.now();
    this.stream.work.jobs.stopAwaitingCommands();
    // After the turn's last event.
    setImmediate(() => {
      this.stream.review();
      this.agent.tidy();
    }).unref();
  }
}
