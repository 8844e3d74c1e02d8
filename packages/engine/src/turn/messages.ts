import { cachedCommands } from '../catalog/commands.ts';
import { type Conversations, checkSize, messageBudget } from '../conversations/conversations.ts';
import type { Content } from '../events/events.ts';
import { moreFollows } from '../events/follow-ups.ts';
import { asPlainMessage, compactCommand, leadingCommand } from '../events/literal-slash.ts';
import type { Conversation, ConversationSpec } from '../transport/transport.ts';
import { pathForAgy } from '../wsl/guest.ts';
import type { Delivery } from './delivery.ts';
import { inPrompts } from './long-message.ts';
import type { Turn } from './turn.ts';

export interface Message {
  content: Content[];
  /** The further prompts of a message that takes several. */
  rest?: Content[][];
  /** To be called when agy shows that it has the message. */
  onHeard(): void;
}

interface Entry {
  delivery: Delivery;
  stamp: string;
  isHeard: boolean;
  isReported: boolean;
  /** The model calls until it is sure to have been read. agy keeps a steering message back until the next one begins. */
  callsToGo: number;
}

/**
 * The user's messages in one attempt. The conversation gets a new stamp before each is sent, and the caller learns it
 * once agy has the message. Whatever goes wrong in between, the two then differ, and the caller re-seeds.
 */
export class Messages {
  private readonly entries: Entry[] = [];
  private isDisowned = false;
  private hasFollowUp = false;
  // After a Stop the caller's next turn can start before agy has confirmed anything.
  private readonly reportAll = (): void => this.report(this.entries);

  constructor(
    private readonly conversations: Conversations,
    private readonly spec: ConversationSpec,
    private readonly conversation: Pick<Conversation, 'id' | 'model'>,
    private readonly turn: Turn,
  ) {
    turn.signal.addEventListener('abort', this.reportAll);
  }

  get hasUnreadSteering(): boolean {
    return this.entries.some(({ callsToGo }) => callsToGo > 0);
  }

  compose(delivery: Delivery, { isNew, callsToGo }: { isNew: boolean; callsToGo: number }): Message {
    const { conversations } = this;
    const { id, model } = this.conversation;
    const { guest } = this.spec.account;
    let rest: Message['rest'];
    const inSeveral = ([first = [], ...others]: Content[][]): Content[] => {
      rest = others;
      // A stored prompt no longer shows that the whole message was heard.
      this.hasFollowUp = true;
      return first;
    };
    const fit = (parts: Content[], reserve = 0): Content[] => {
      if (!this.spec.relay?.lean || checkSize(parts) + reserve <= messageBudget)
        return conversations.fit(id, parts, reserve, guest);
      return inSeveral(inPrompts(parts));
    };
    const content = delivery.compose({
      isNew,
      model,
      fit,
      merge: (messages) => this.merge(messages.filter((message) => message.length > 0)),
      join: (background, message) =>
        background.length > 0 && this.isCommand(message)
          ? inSeveral([[...background, ...moreFollows], message])
          : [...background, ...message],
      stage: (data, extension = 'txt') => conversations.stage(id, extension, data),
      nameOf: (path) => pathForAgy(path, guest),
    });
    if (delivery.isFollowUp) {
      this.noteFollowUp();
      return { content, rest, onHeard: () => {} };
    }
    const stamp = conversations.stamp(id, this.spec.account);
    this.reportDisk();
    const entry = { delivery, stamp, isHeard: false, isReported: false, callsToGo };
    this.entries.push(entry);
    const onHeard = (): void => {
      if (entry.isHeard) return;
      entry.isHeard = true;
      // Not now, so that the caller's own write does not hold up the first text.
      setImmediate(() => this.reportHeard());
    };
    return { content, rest, onHeard };
  }

  noteFollowUp(): void {
    this.hasFollowUp = true;
    this.conversations.noteFollowUp(this.spec.account, this.conversation.id);
  }

  /**
   * Lets agy's transcript say whether a lone message was heard. agy can store one and die before its first update, and
   * what looked like that update can be the end of earlier work. True if the message is surely not there.
   */
  async checkTranscript(): Promise<boolean> {
    const [entry, steering] = this.entries;
    if (!entry || steering || this.hasFollowUp) return false;
    const stored = await this.conversations.countLatestPrompts(this.spec.account, this.conversation.id);
    if (stored !== undefined) entry.isHeard = stored > 0;
    return stored === 0;
  }

  noteModelCall(): void {
    for (const entry of this.entries) if (entry.callsToGo > 0) entry.callsToGo--;
  }

  /** The model has stopped by itself, which it does not do with a message waiting. */
  noteAllRead(): void {
    for (const entry of this.entries) if (entry.isHeard) entry.callsToGo = 0;
  }

  /** The conversation must not be continued. */
  disown(): void {
    this.isDisowned = true;
  }

  /** Returns the last message, if the model may not have read them all. */
  close(): Delivery | undefined {
    this.turn.signal.removeEventListener('abort', this.reportAll);
    this.reportHeard();
    const hasUnread = this.entries.some(({ isHeard, callsToGo }) => !isHeard || callsToGo > 0);
    if (hasUnread || this.isDisowned) this.conversations.stamp(this.conversation.id);
    this.reportDisk();
    return hasUnread ? this.entries.at(-1)?.delivery : undefined;
  }

  private merge(messages: Content[][]): Content[] {
    const [newest = [], earlier] = [messages.at(-1), messages.slice(0, -1).flat()];
    if (earlier.length === 0) return newest;
    if (this.isCommand(newest) && leadingCommand(newest) !== compactCommand)
      return [...newest, { type: 'text', text: '[This came just before that command:]' }, ...earlier];
    return [...(leadingCommand(earlier) === compactCommand ? asPlainMessage(earlier) : earlier), ...newest];
  }

  private isCommand(message: Content[]): boolean {
    const word = leadingCommand(message);
    return (
      word !== undefined &&
      cachedCommands(this.conversations.stateDir, this.spec.directory).some(({ name }) => name === word)
    );
  }

  private reportDisk(): void {
    // A stopped turn would drop it.
    const text = !this.turn.signal.aborted && this.conversations.takeDiskNotice();
    if (text) this.turn.emit({ type: 'notice', text });
  }

  private reportHeard(): void {
    this.report(this.entries.filter(({ isHeard }) => isHeard));
  }

  private report(entries: Entry[]): void {
    for (const entry of entries.filter(({ isReported }) => !isReported)) {
      entry.isReported = true;
      entry.delivery.onSent?.({ id: this.conversation.id, stamp: entry.stamp });
    }
  }
}
