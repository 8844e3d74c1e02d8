import type { Model } from '../catalog/families.ts';
import { AgyError } from '../errors/agy-error.ts';
import type { BackgroundJob, Content } from '../events/events.ts';
import type { Hook } from '../hook/hook.ts';
import type { TransportContext } from '../transport/context.ts';
import type { Conversation, ConversationSpec, Reply, WireEvent } from '../transport/transport.ts';
import type { Exchange } from './exchange.ts';
import { Follower } from './follower.ts';
import { judgeEnding, looseEnds } from './judge-ending.ts';
import { StandingInstructions } from './standing-instructions.ts';
import type { StreamProcess } from './stream-process.ts';
import { writeMessage } from './write-message.ts';

const commandCheckMs = 60_000;

interface Started {
  agy: StreamProcess;
  hook: Hook;
  /** All that was fixed when the process started. */
  key: string;
  model?: Model;
  approvesSteps: boolean;
}

/** One conversation, and the process that holds it. */
export class HeadlessSession implements Conversation {
  /** The one that was asked for, until agy has said which it opened. */
  id: string;
  inUse = true;
  /** A new conversation that has had no message, which any chat may take. */
  isSpare: boolean;
  lastUsed = Date.now();
  readonly agy: StreamProcess;
  readonly hook: Hook;
  readonly key: string;
  readonly model?: Model;
  readonly approvesSteps: boolean;
  /** Rejects with the reason why agy did not start. */
  readonly opened: Promise<void>;
  private readonly follower: Follower;
  private ranCommand = false;
  private cancelled = false;
  private idleTimer?: NodeJS.Timeout;

  constructor(
    private readonly context: TransportContext,
    started: Started,
    public spec: ConversationSpec,
  ) {
    ({ agy: this.agy, hook: this.hook, key: this.key, model: this.model, approvesSteps: this.approvesSteps } = started);
    this.id = spec.id ?? '';
    this.isSpare = spec.id === undefined;
    this.follower = new Follower(this, {
      onUnprompted: (exchange) => this.announce(exchange),
      onJobChange: context.onChange,
    });
    this.opened = this.agy.ready.then((id) => {
      this.id = id;
      this.follower.follow(this.agy, this.hook);
    });
    this.opened.catch(() => {});
    void this.agy.ended.then(() => clearTimeout(this.idleTimer));
  }

  get jobs(): BackgroundJob[] {
    return this.follower.jobs.list();
  }

  /** agy still runs something for the user, such as a dev server. */
  async isServing(): Promise<boolean> {
    if (this.jobs.length > 0 || this.follower.current) return true;
    return this.ranCommand && this.agy.process.runsCommands();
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
      guest: setup.account.guest,
      instructions: setup.command ? undefined : standing.news(setup.instructions),
      stage: (extension, data) => conversations.stage(id, extension, data),
    });
    this.isSpare = false;
    const exchange = this.follower.begin();
    this.agy.send(text);
    try {
      return await this.read(exchange, emit, images);
    } finally {
      const { last, compacted } = exchange.reader;
      // A compaction may have summarised the instructions away.
      if (last) standing.noteHeard(compacted || setup.command ? undefined : setup.instructions);
    }
  }

  /** There is no cancel in the protocol. The next turn resumes the conversation in a new process. */
  cancel(): Promise<void> {
    this.cancelled = true;
    return this.agy.stop();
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
    const isServing = await this.isServing();
    if (this.inUse) return;
    if (isServing) this.expireIn(Math.min(Math.max(this.context.config.keepWarmMs, 100), commandCheckMs));
    else this.abandon();
  }

  private expireIn(ms: number): void {
    clearTimeout(this.idleTimer);
    this.idleTimer = setTimeout(() => this.expire(), ms).unref();
  }

  private async read(exchange: Exchange, emit: (event: WireEvent) => void, images: string[] = []): Promise<Reply> {
    const { reader } = exchange;
    exchange.listen(emit);
    const ending = await exchange.ended;
    const result = typeof ending === 'string' || AgyError.is(ending) ? undefined : ending;
    const staged = this.context.conversations.stagedFolder(this.id);
    const { error, denied, notice } = this.cancelled
      ? {}
      : await judgeEnding(ending, reader, this.agy, this.spec, staged);
    reader.close(result, denied);
    this.ranCommand ||= [...reader.steps.values()].some((step) => step.action.kind === 'command');
    if (ending === 'taken-over') return { stop: 'taken-over', usage: reader.usage };

    const stuck = reader.unfinished.filter(({ id }) => !this.follower.jobs.has(id));
    // agy has been seen to die on the message after such a turn.
    if (stuck.length > 0) this.agy.retired = true;
    // After a failure agy may or may not be about to exit.
    if (this.cancelled || (error && !denied)) await this.agy.stop();
    if (this.cancelled) return { stop: 'cancelled', usage: reader.usage };
    if (error) throw error;
    // From here on a server is a job, and no later turn shows its step.
    for (const step of reader.unfinished.filter((open) => !stuck.includes(open)))
      emit({ type: 'step', step: { ...step, status: 'done', output: 'It goes on running in the background.' } });
    for (const text of [notice, ...looseEnds(reader, { stuck, images })]) if (text) emit({ type: 'notice', text });
    return { stop: 'done', usage: reader.usage };
  }

  /** Its `finish` must not free the session, which the user's next turn may have taken by then. */
  private announce(exchange: Exchange): void {
    const { id, model, hook } = this;
    const conversation: Conversation = {
      ...{ id, model, hook },
      prompt: (content, emit) => (content.length > 0 ? this.prompt(content, emit) : this.read(exchange, emit)),
      cancel: () => void this.cancel(),
      abandon: () => this.abandon(),
      finish: () => {},
    };
    this.spec.onNews?.({ type: 'unprompted', conversation });
  }
}
