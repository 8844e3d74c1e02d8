import { personalPlanNotice } from '../accounts/personal-plan.ts';
import { AgyError } from '../errors/agy-error.ts';
import type { Content } from '../events/events.ts';
import { oneLine } from '../text/plain-text.ts';
import type { Conversation, ConversationSpec, Transport } from '../transport/transport.ts';
import { preparePrice } from '../usage/budget.ts';
import type { Claims } from './claims.ts';
import type { TurnContext } from './context.ts';
import { converse } from './converse.ts';
import type { Delivery } from './delivery.ts';
import { Messages } from './messages.ts';
import { TurnReader } from './reader.ts';
import type { Turn } from './turn.ts';

/** One try at a turn: lock the conversation, pass the limiter, open it, send the message, and see it through. */
export class Attempt {
  /** The conversation that a message was sent to. */
  sentTo?: string;
  /** The last message that agy may not have got. */
  unconfirmed?: Delivery;
  /** agy has surely not stored that message, so its conversation can be sent it again. */
  isUnstored = false;
  /** The old process may still write to the conversation. */
  isStuck = false;
  private isShared = false;
  private reader?: TurnReader;

  constructor(
    private readonly context: TurnContext,
    private readonly spec: ConversationSpec,
    private readonly turn: Turn,
    private readonly claims: Claims,
  ) {}

  /** agy has answered or run something. */
  get hasActed(): boolean {
    return this.reader?.hasActed === true;
  }

  /** What to tell a restarted agy, if there is something better than to go on. */
  get toGoOn(): Content[] | undefined {
    return this.reader?.retry;
  }

  async run(delivery: Delivery): Promise<'done' | 'cancelled'> {
    const { context, spec, turn, claims } = this;
    const transport = await context.transportFor(spec);
    if (delivery.resume) await claims.lock(delivery.resume.id);
    await claims.takeSlot(spec);
    const resumed = await this.resume(transport, delivery);
    const conversation = resumed ?? (await transport.open(spec));
    const messages = new Messages(context.conversations, spec, conversation, turn);
    let isAnswered = false;
    try {
      if (!resumed) await claims.lock(conversation.id);
      this.describe(conversation);
      await preparePrice(context, spec.account.name, conversation.model?.id);
      await conversation.hook?.prepare();
      turn.signal.throwIfAborted();
      const first = messages.compose(delivery, { isNew: !resumed, callsToGo: 0 });
      this.sentTo = conversation.id;
      turn.sentTo.add(conversation.id);
      this.reader = new TurnReader(context, spec, turn, conversation);
      const ending = await converse(this.reader, first, messages);
      isAnswered = ending === 'done' && !this.reader.denial;
      return ending;
    } catch (cause) {
      const error = AgyError.from(cause);
      if (this.sentTo && error.needsRestart) conversation.abandon();
      if (this.sentTo && error.kind === 'conversation-lost') context.conversations.forget(conversation.id);
      // ACP says that a refused message is not kept.
      if (error.kind === 'refused') messages.disown();
      throw error;
    } finally {
      this.isStuck = (await conversation.isStuck?.()) === true;
      if (this.isStuck) messages.disown();
      else if (resumed && !isAnswered) this.isUnstored = await messages.checkTranscript();
      this.unconfirmed = messages.close();
      conversation.finish();
      // The user may go back to it in agy's own terminal at any time.
      if (this.isShared && resumed) await this.letGo(transport, conversation);
    }
  }

  private async letGo(transport: Transport, { id, background }: Conversation): Promise<void> {
    const titles = background?.list().map(({ title }) => `"${oneLine(title, 60)}"`) ?? [];
    const text = `This conversation is shared with agy's own terminal, so it is closed after each turn, which ends ${titles.join(', ')}. To keep that running, start a new conversation.`;
    if (titles.length > 0) this.turn.emit({ type: 'notice', text });
    await transport.release(id);
  }

  /** Undefined when the message has to go to a new conversation. */
  private async resume(transport: Transport, { resume }: Delivery): Promise<Conversation | undefined> {
    if (!resume) return undefined;
    const { conversations } = this.context;
    const record = conversations.read(resume.id);
    const isOurs = conversations.isOurs(record);
    // A process whose disk was read-only has left a stamp that still fits its binding. Only agy knows better.
    const hasUnrecorded = async (): Promise<boolean> =>
      !isOurs && !record?.shared && ((await conversations.countLatestPrompts(this.spec.account, resume.id)) ?? 0) > 1;
    if (resume.stamp !== undefined && (resume.stamp !== record?.stamp || (await hasUnrecorded()))) {
      if (!resume.required) return undefined;
      throw new AgyError({ kind: 'conversation-lost', what: 'Another chat has written to this agy conversation' });
    }
    this.isShared = record?.shared === true;
    // agy takes no lock, and would write over what another process has added.
    if (!isOurs) await transport.release(resume.id);
    return transport.open({ ...this.spec, id: resume.id }).catch((error) => {
      if (AgyError.is(error, 'conversation-lost') && !resume.required) return undefined;
      throw error;
    });
  }

  private describe({ id, model, personalPlan }: Conversation): void {
    const account = this.spec.account.name;
    Object.assign(this.turn.result, { account, conversationId: id, model: model?.id });
    const notice = personalPlan && personalPlanNotice(this.context.config.stateDir, account, personalPlan);
    if (notice) this.turn.emit({ type: 'notice', text: notice });
  }
}
