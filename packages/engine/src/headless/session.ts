import type { Model } from '../catalog/families.ts';
import { AgyError } from '../errors/agy-error.ts';
import type { Content } from '../events/events.ts';
import { oneLine } from '../text/plain-text.ts';
import type { TransportContext } from '../transport/context.ts';
import type { Conversation, ConversationSpec, Reply, WireEvent } from '../transport/transport.ts';
import { isPlainSuccess, type Judgement, judgeResult } from './judge-result.ts';
import { StandingInstructions } from './standing-instructions.ts';
import type { StreamProcess } from './stream-process.ts';
import { TurnReader } from './turn-reader.ts';
import type { Result } from './wire.ts';
import { writeMessage } from './write-message.ts';

const commandCheckMs = 60_000;

/** One conversation, and the process that holds it. */
export class Session implements Conversation {
  /** The one that was asked for, until agy has said which it opened. */
  id: string;
  inUse = true;
  /** A new conversation that has had no message, which any chat may take. */
  isSpare: boolean;
  lastUsed = Date.now();
  private ranCommand = false;
  private cancelled = false;
  private idleTimer?: NodeJS.Timeout;

  constructor(
    private readonly context: TransportContext,
    readonly agy: StreamProcess,
    /** All that was fixed when the process started. */
    readonly key: string,
    public spec: ConversationSpec,
    readonly model?: Model,
  ) {
    this.id = spec.id ?? '';
    this.isSpare = spec.id === undefined;
    void agy.ended.then(() => clearTimeout(this.idleTimer));
  }

  /** agy still runs something for the user, such as a dev server. */
  async isServing(): Promise<boolean> {
    return this.ranCommand && (await this.agy.process.runsCommands());
  }

  take(spec: ConversationSpec): this {
    clearTimeout(this.idleTimer);
    this.inUse = true;
    this.spec = spec;
    return this;
  }

  async prompt(content: Content[], emit: (event: WireEvent) => void): Promise<Reply> {
    const { id, spec: setup } = this;
    const { conversations } = this.context;
    const standing = new StandingInstructions(conversations.stagedFolder(id));
    const { text, images } = writeMessage({
      content,
      setup,
      instructions: setup.command ? undefined : standing.news(setup.instructions),
      stage: (extension, data) => conversations.stage(id, extension, data),
    });
    this.isSpare = false;
    const reader = new TurnReader(id, setup, emit);
    const end = await this.agy.send(text, (update) => reader.read(update));
    const result = AgyError.is(end) ? undefined : end;
    const { error, denied, notice } = this.cancelled ? {} : await this.judge(end, reader);
    reader.close(result, denied);

    // A compaction may have summarised the instructions away.
    if (reader.last) standing.noteHeard(reader.compacted || setup.command ? undefined : setup.instructions);
    this.ranCommand ||= [...reader.steps.values()].some((step) => step.action.kind === 'command');
    // agy has been seen to die on the message after such a turn.
    if (reader.unfinished.length > 0) this.agy.retired = true;
    // After a failure agy may or may not be about to exit.
    if (this.cancelled || (error && !denied)) await this.agy.stop();
    if (this.cancelled) return { stop: 'cancelled', usage: reader.usage };
    if (error) throw error;
    for (const text of [notice, ...this.looseEnds(reader, images, result)]) if (text) emit({ type: 'notice', text });
    return { stop: 'done', usage: reader.usage };
  }

  /** There is no cancel in the protocol. The next turn resumes the conversation in a new process. */
  cancel(): void {
    this.cancelled = true;
    this.abandon();
  }

  abandon(): void {
    void this.agy.stop();
  }

  finish(): void {
    this.inUse = false;
    this.lastUsed = Date.now();
    const { keepWarmMs } = this.context.config;
    if (keepWarmMs === 0) void this.expire();
    else this.expireIn(keepWarmMs);
  }

  private async expire(): Promise<void> {
    const isServing = this.ranCommand && (await this.isServing());
    if (this.inUse) return;
    if (isServing) this.expireIn(Math.min(Math.max(this.context.config.keepWarmMs, 100), commandCheckMs));
    else this.abandon();
  }

  private expireIn(ms: number): void {
    clearTimeout(this.idleTimer);
    this.idleTimer = setTimeout(() => this.expire(), ms).unref();
  }

  private async judge(end: Result | AgyError, reader: TurnReader): Promise<Judgement> {
    if (!AgyError.is(end))
      return isPlainSuccess(end, reader) ? {} : judgeResult(end, reader, await this.agy.diagnostics(), this.spec);
    if (end.kind !== 'crash') return { error: end };
    // agy sometimes leaves out the result of a good turn.
    const isComplete = reader.last === 'answer' && reader.unfinished.length === 0;
    if (isComplete && this.agy.process.child.exitCode === 0) return {};
    if (reader.last) return { error: end };
    // Asking it to go on would drop the message without a word.
    const message = 'agy stopped before it had taken the message. Send it again.';
    return { error: new AgyError({ kind: 'conversation-lost', message, cause: end }) };
  }

  /** What the user would assume of a turn that ended well, and is not so. */
  private looseEnds(reader: TurnReader, images: string[], result?: Result): string[] {
    const viewed = [...reader.steps.values()].flatMap(({ action, status }) =>
      action.kind === 'read' && status === 'done' ? action.path : [],
    );
    const notices = reader.unfinished.map(
      ({ name }) => `agy ended the turn while ${oneLine(name)} was still running. It may never finish.`,
    );
    if (images.some((path) => !viewed.includes(path)))
      notices.push('agy answered without viewing an attached image. Ask it to look at the image.');
    if (this.spec.jsonSchema && !result?.structured_output)
      notices.push('agy was asked to follow the JSON schema, but nothing has checked this answer against it.');
    return notices;
  }
}
