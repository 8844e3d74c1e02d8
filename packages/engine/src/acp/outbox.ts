import { AgyError } from '../errors/agy-error.ts';
import type { Content } from '../events/events.ts';
import type { PromptReply } from './wire.ts';

interface Message {
  content: Content[];
  onHeard(): void;
}

interface Line {
  send(content: Content[]): Promise<PromptReply>;
  /** A message is on its way, and no other prompt is open. */
  onPrompt(): void;
  /** `isLast` when it leaves no prompt open. */
  onReply(reply: PromptReply, isLast: boolean): void;
  onError(error: AgyError): void;
  /** agy refuses a message while one of its requests is open. */
  isBlocked(): boolean;
}

const retryMs = 250;

/** A session's messages, until agy has replied to each. One that is sent while a prompt is open steers that prompt. */
export class Outbox {
  private queued: Message[] = [];
  private readonly open = new Set<Message>();
  private readonly unheard = new Set<Message>();
  /** The reply of a prompt that has ended while a later one, which agy may yet refuse, was open. */
  private earlierReply?: PromptReply;
  private retry?: NodeJS.Timeout;

  constructor(private readonly line: Line) {}

  get isPromptOpen(): boolean {
    return this.open.size > 0;
  }

  get isEmpty(): boolean {
    return this.open.size === 0 && this.queued.length === 0;
  }

  add(content: Content[], onHeard: () => void): void {
    this.queued.push({ content, onHeard });
    this.flush();
  }

  /** Sends what agy can take now. */
  flush(): void {
    if (this.queued.length === 0 || this.retry || this.line.isBlocked()) return;
    for (const message of this.queued.splice(0)) void this.send(message);
  }

  /** agy is at work. That says nothing of a message that was added to an earlier one's prompt. */
  noteActivity(): void {
    if (this.unheard.size === 0) return;
    const [first] = this.open;
    if (first) this.confirm(first);
  }

  dropUnsent(): void {
    this.queued = [];
    clearTimeout(this.retry);
    this.retry = undefined;
  }

  /** Their replies no longer matter. */
  dropAll(): void {
    this.dropUnsent();
    this.open.clear();
    this.unheard.clear();
    this.earlierReply = undefined;
  }

  private async send(message: Message): Promise<void> {
    if (!this.isPromptOpen) this.line.onPrompt();
    this.open.add(message);
    this.unheard.add(message);
    const reply = await this.line.send(message.content).catch(AgyError.from);
    if (!this.open.delete(message)) return;
    if (!AgyError.is(reply)) {
      this.confirm(message);
      this.earlierReply = this.isPromptOpen ? reply : undefined;
      return this.line.onReply(reply, !this.isPromptOpen);
    }
    this.unheard.delete(message);
    if (!reply.message.includes("Can't add this prompt")) return this.line.onError(reply);
    this.queued.push(message);
    this.retry ??= setTimeout(() => {
      this.retry = undefined;
      this.flush();
    }, retryMs);
    const { earlierReply } = this;
    if (this.isPromptOpen) return;
    this.earlierReply = undefined;
    if (earlierReply) this.line.onReply(earlierReply, true);
  }

  private confirm(message: Message): void {
    if (this.unheard.delete(message)) message.onHeard();
  }
}
