import { personalPlanNotice } from '../accounts/personal-plan.ts';
import type { Engine } from '../engine.ts';
import { AgyError } from '../errors/agy-error.ts';
import type { Content } from '../events/events.ts';
import type { Slot } from '../limiter/limiter.ts';
import type { Conversation, ConversationSpec, Transport } from '../transport/transport.ts';
import { converse } from './converse.ts';
import type { Delivery, TurnRequest } from './request.ts';
import type { Turn } from './turn.ts';

export type Job = TurnRequest & ConversationSpec;

/** A sign-in failure in a running turn is an expired token. agy has already retried capacity and network failures. */
export const needsNewProcess = (error: AgyError): boolean => ['crash', 'timeout', 'signed-out'].includes(error.kind);

/** One go at a turn: lock the conversation, pass the limiter, open it, send the message, and see it through. */
export class Attempt {
  /** The conversation that has the message. */
  sentTo?: string;
  /** agy has answered or run something. */
  acted = false;
  private readonly unlocks: (() => void)[] = [];
  private conversation?: Conversation;
  private readonly untold: (() => void)[] = [];
  private readonly tellSent = (): void => {
    for (const tell of this.untold.splice(0)) tell();
  };

  constructor(
    private readonly engine: Engine,
    private readonly job: Job,
    private readonly turn: Turn,
  ) {}

  async run(delivery: Delivery): Promise<'done' | 'cancelled'> {
    const { engine, job, turn } = this;
    const transport = await engine.transportFor(job);
    let slot: Slot | undefined;
    // After a Stop the caller's next turn can start before this one has wound down.
    turn.signal.addEventListener('abort', this.tellSent);
    try {
      if (delivery.resume) await this.lock(delivery.resume.id);
      const { lane, model, queueTimeoutMs } = job;
      const onWait = (reason: string): void => turn.emit({ type: 'progress', text: `… ${reason}` });
      slot = await engine
        .limiter(job.account.name)
        .admit({
          lane,
          model,
          quotaPerModel: job.account.auth === 'api-key',
          queueTimeoutMs,
          signal: turn.signal,
          onWait,
        });
      // The slot is free while an answer is awaited, so that a child turn never queues behind its parent.
      turn.onWaiting = (isWaiting) => (isWaiting ? slot?.pause() : slot?.resume());
      if (turn.isWaiting) slot.pause();
      const conversation = await this.open(transport, delivery);
      turn.signal.throwIfAborted();
      const outcome = await converse({
        engine,
        job,
        turn,
        conversation,
        deliver: (send, next = delivery) => this.deliver(conversation, next, next === delivery, send),
        onAction: () => (this.acted = true),
      });
      slot.release(outcome === 'done' ? 'ok' : 'neutral');
      return outcome;
    } catch (cause) {
      const error = AgyError.from(cause);
      if (this.sentTo && needsNewProcess(error)) this.conversation?.abandon();
      if (this.sentTo && error.kind === 'conversation-lost') engine.conversations.forget(this.sentTo);
      slot?.release(turn.signal.aborted ? 'neutral' : error);
      throw error;
    } finally {
      this.tellSent();
      this.conversation?.finish();
      // The user may go back to it in agy's own terminal at any time.
      if (this.sentTo && engine.conversations.read(this.sentTo)?.shared) await transport.release(this.sentTo);
      for (const unlock of this.unlocks) unlock();
    }
  }

  private async open(transport: Transport, { resume }: Delivery): Promise<Conversation> {
    // An open conversation keeps its spec, and `plan` would keep the whole chat in memory with it.
    const { plan: _, ...spec } = this.job;
    const { conversations } = this.engine;
    const record = resume && conversations.read(resume.id);
    if (resume && (resume.stamp === undefined || resume.stamp === record?.stamp)) {
      // agy takes no lock, and would write over what another process has added.
      if (!conversations.isOurs(record)) await transport.release(resume.id);
      this.conversation = await transport.open({ ...spec, id: resume.id }).catch((error) => {
        if (AgyError.is(error, 'conversation-lost') && !resume.required) return undefined;
        throw error;
      });
    } else if (resume?.required) {
      throw new AgyError({ kind: 'conversation-lost', message: 'Another chat has written to this agy conversation.' });
    }
    if (!this.conversation) {
      this.conversation = await transport.open(spec);
      await this.lock(this.conversation.id);
    }
    const { id, model, personalPlan } = this.conversation;
    Object.assign(this.turn.result, { account: spec.account.name, conversationId: id, model: model?.id });
    const notice = personalPlan && personalPlanNotice(this.engine.config.stateDir, spec.account.name, personalPlan);
    if (notice) this.turn.emit({ type: 'notice', text: notice });
    return this.conversation;
  }

  /**
   * The conversation gets a new stamp before the send, and the caller learns it after. Whatever goes wrong in
   * between, the two then differ, and the caller re-seeds instead of trusting a stale record.
   */
  private deliver<T>(
    conversation: Conversation,
    delivery: Delivery,
    isFirst: boolean,
    send: (content: Content[]) => T,
  ): T {
    const { id, model } = conversation;
    const { conversations } = this.engine;
    const isNew = isFirst && id !== delivery.resume?.id;
    const content = delivery.compose({ isNew, model, fit: (parts, reserve) => conversations.fit(id, parts, reserve) });
    const stamp = delivery.isFollowUp ? undefined : conversations.stamp(id);
    const sending = send(content);
    this.sentTo = id;
    if (stamp) this.untold.push(() => delivery.onSent?.({ id, stamp }));
    // Not now, so that the caller's own write does not hold up this message or another chat's.
    setImmediate(this.tellSent);
    return sending;
  }

  private async lock(id: string): Promise<void> {
    const onWait = (): void =>
      this.turn.emit({ type: 'progress', text: '… Waiting: another turn is using this conversation.' });
    this.unlocks.push(await this.engine.conversations.lock(id, { signal: this.turn.signal, onWait }));
  }
}
