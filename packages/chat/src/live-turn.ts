import {
  AgyError,
  type Artifact,
  EventQueue,
  noUsage,
  type Review,
  type Step,
  type ToolRequest,
  type ToolResult,
  type Turn,
  type TurnEnd,
} from '@opencode-agy/engine';
import { Answer } from './answer.ts';
import { asThought, betweenTurns, endOfBetweenTurns } from './between-turns.ts';
import type { Chat, Destination } from './chat.ts';
import { ClientCalls, newCall, toolFailure } from './client-calls.ts';
import { sharedEntries } from './history/match.ts';
import { Paragraphs } from './paragraphs.ts';
import type { Policy } from './policy.ts';
import type { ChatEvent, ChatRequest, Client, Response, WorkEvent } from './request.ts';
import { StepGap } from './step-gap.ts';
import { artifactText, type Supervisor, supervise } from './supervise.ts';

/** What a turn needs from the `Chats` that it belongs to. */
export interface TurnOwner {
  /** The turns that are running or paused. */
  turns: Set<LiveTurn>;
  pauseLimitMs: number;
  start(
    chat: Chat,
    destination: Omit<Destination, 'account' | 'directory'>,
    review?: Promise<Review>,
  ): { turn: Turn; directory: string };
  onStep(chatId: string | undefined, step: Step): void;
  onEnd(chat: Chat, end: TurnEnd): void;
}

/**
 * One answer on the screen. It takes several responses when the client has to do something in between: run a tool,
 * ask a question, or pass on a message that the user sent meanwhile.
 */
export class LiveTurn implements Supervisor {
  readonly gap = new StepGap();
  private readonly queue = new EventQueue<ChatEvent>();
  private readonly calls = new ClientCalls();
  private readonly answer = new Answer((event) => this.emit(event));
  private readonly paragraphs = new Paragraphs();
  private readonly running = new Set<Turn>();
  /** The latest request. Undefined while this holds only what agy said between turns. */
  private chat?: Chat;
  /** The engine's turn for the user's message. */
  private prompted?: Turn;
  private directory = '';
  private end: TurnEnd = { type: 'end', outcome: 'done', account: '', usage: noUsage };
  /** The response that is being read. Undefined during a pause. */
  private reader?: object;
  private hasUnprompted = false;
  private wantsPause = false;
  /** A message came that could not steer, and gets a turn of its own after this one. */
  private hasWaitingMessage = false;
  private isCancelled = false;
  private expiry?: NodeJS.Timeout;

  constructor(
    private readonly owner: TurnOwner,
    readonly chatId: string | undefined,
    public policy: Policy,
    public client?: Client,
  ) {}

  get isPaused(): boolean {
    return this.reader === undefined;
  }

  get isRunning(): boolean {
    return this.running.size > 0;
  }

  /** Whether a request is this turn's next: it shows all that the turn began with, and belongs to it by an id. */
  isContinuedBy({ id, history, results }: ChatRequest): boolean {
    const isOurs = id === this.chatId && (id !== undefined || this.calls.isAnsweredBy(results));
    // A client that has dropped its stream never reads as far as the pause.
    if (!isOurs || (!this.isPaused && this.calls.isEmpty)) return false;
    return this.chat !== undefined && sharedEntries(this.chat.request.history, history) !== undefined;
  }

  /** Sends the chat's new messages to agy. */
  begin(chat: Chat): Response {
    this.take(chat);
    this.stopWaiting();
    if (this.hasUnprompted) this.setUnpromptedApart(chat.request);
    this.start(chat);
    return this.respond(chat);
  }

  /** Sends nothing, and only shows what agy has said between turns. */
  show(chat: Chat): Response {
    this.take(chat);
    chat.noteShown([...this.running][0]?.result.conversationId ?? this.end.conversationId);
    return this.respond(chat);
  }

  /** Takes a request that `isContinuedBy` has accepted. */
  resume(chat: Chat): Response {
    const earlier = this.chat ?? chat;
    this.take(chat);
    this.goOn(chat, earlier.request);
    return this.respond(chat);
  }

  /** Adds a turn that agy began by itself. */
  followUnprompted(turn: Turn, isLeftBehind: () => Promise<boolean>): void {
    const onShown = (): void => {
      this.hasUnprompted = true;
      this.client?.onUnprompted?.();
    };
    // No step of the host's has begun yet, so its undo would miss a change.
    if (this.client?.endsPauses) void this.gap.open();
    this.follow(turn, betweenTurns(this, onShown, isLeftBehind));
  }

  emit(event: WorkEvent): void {
    const shown = this.chat?.memory.shownNotices;
    if (event.type === 'notice' && event.standing && shown && shown.size === shown.add(event.text).size) return;
    if (event.type === 'step') this.owner.onStep(this.chatId, event.step);
    // A model call has ended, and the next may be the first to answer the user.
    if (event.type === 'context') this.paragraphs.wantsBreak ||= this.hasUnprompted;
    if (event.type === 'text' && !this.chat?.request.jsonSchema)
      event = { ...event, text: this.paragraphs.add(event.text) };
    if (this.answer.admits(event, this.chat)) this.queue.push(event);
  }

  showArtifact(artifact: Artifact): void {
    // It would spoil a JSON answer.
    const type = this.chat?.request.jsonSchema ? 'thought' : 'text';
    this.emit({ type, text: `\n\n${artifactText(artifact)}\n\n---\n\n` });
  }

  callTool({ name, input, respond }: ToolRequest): void {
    if (this.chat?.request.tools?.list.some((tool) => tool.name === name) === false)
      respond(toolFailure(`${name} is no longer available.`));
    else this.awaitCall(name, input, respond);
  }

  /** Has the client run a tool, and pauses until its next request brings the result. */
  awaitCall(name: string, input: object, respond: (result: ToolResult) => void): void {
    this.queue.push(this.calls.add(name, input, respond));
    this.limitPause();
  }

  /** Has the client run a tool while the response goes on. */
  startCall(name: string, input: object): void {
    this.queue.push(newCall(name, input));
  }

  /** The user has sent a message, which the client passes on only in its next request. */
  makeRoomForMessage(): void {
    this.wantsPause = this.prompted === undefined || this.prompted.steer !== undefined;
    if (!this.wantsPause) this.stopWaiting();
    this.queue.nudge();
  }

  /** Lets the answer end without agy's background work, which goes on. */
  stopWaiting(): void {
    for (const turn of this.running) turn.stopWaiting();
  }

  /** Nobody will read on. A model that is at work is stopped, and one that only waits leaves its jobs running. */
  giveWay(): void {
    if ([...this.running].every((turn) => turn.isWaiting)) this.stopWaiting();
    else this.cancel();
  }

  readonly cancel = (): void => {
    this.isCancelled = true;
    this.hasWaitingMessage = false;
    for (const turn of this.running) turn.cancel();
    this.calls.settle();
    this.leave();
  };

  private take(chat: Chat): void {
    const { policy, client } = chat.request;
    this.chat?.request.signal.removeEventListener('abort', this.cancel);
    clearTimeout(this.expiry);
    this.chat = chat;
    this.policy = policy;
    this.client = client;
    this.wantsPause = false;
    this.paragraphs.isOpen = false;
    this.gap.close();
  }

  private respond({ request: { signal } }: Chat): Response {
    if (this.isRunning) this.owner.turns.add(this);
    else this.owner.turns.delete(this);
    signal.addEventListener('abort', this.cancel);
    if (signal.aborted) this.cancel();
    const reader = {};
    this.reader = reader;
    return { turn: this, pause: (unread) => this.pause(unread), [Symbol.asyncIterator]: () => this.read(reader) };
  }

  private setUnpromptedApart({ jsonSchema }: ChatRequest): void {
    if (!jsonSchema) return this.emit({ ...endOfBetweenTurns });
    this.queue.putBack(this.queue.takeNow().map(asThought));
    this.answer.forgetText();
  }

  private goOn(chat: Chat, earlier: ChatRequest): void {
    const { history, results, mode, model } = chat.request;
    const heard = sharedEntries(earlier.history, history) ?? 0;
    const hasNewMessage = history.entries.length > heard;
    const unread = this.queue.takeNow();
    const isRepeat = !hasNewMessage && !this.calls.isAnsweredBy(results);
    this.queue.putBack([...(isRepeat ? this.calls.events.filter((call) => !unread.includes(call)) : []), ...unread]);
    // Answers come first, since agy takes no message while it is waiting for one.
    if (!isRepeat) this.calls.settle(results, results?.size ? unread : []);
    if (!hasNewMessage) return;
    if (!this.hasWaitingMessage) this.answer.noteIn(chat, true);
    this.answer.forgetText();
    this.paragraphs.isOpen = unread.some(({ type }) => type === 'text');
    this.paragraphs.wantsBreak ||= !this.isRunning;
    const { prompted, directory } = this;
    if (!prompted || !this.running.has(prompted)) return this.start(chat);
    if (prompted.steer && !this.hasWaitingMessage && mode === earlier.mode && model === earlier.model)
      return prompted.steer(chat.delivery({ ...this.destination, account: prompted.result.account, directory, heard }));
    this.hasWaitingMessage = true;
    this.stopWaiting();
  }

  private get destination(): Pick<Destination, 'emit' | 'onBound'> {
    return { emit: (event) => this.emit(event), onBound: (binding) => (this.answer.binding = binding) };
  }

  private start(chat: Chat): void {
    this.hasWaitingMessage = false;
    const review = this.answer.begin(chat.request);
    try {
      const { turn, directory } = this.owner.start(chat, this.destination, review);
      this.prompted = turn;
      this.directory = directory;
      this.follow(turn, this);
    } catch (error) {
      // What came before this message is still shown, and the request that brought it may be long gone.
      this.end = { ...this.end, outcome: 'failed', error: AgyError.from(error) };
    }
  }

  private follow(turn: Turn, supervisor: Supervisor): void {
    this.running.add(turn);
    void supervise(turn, supervisor).then((end) => {
      this.running.delete(turn);
      this.onTurnEnd(turn, turn === this.prompted ? this.answer.finish(end, this.hasWaitingMessage) : end);
      if (!this.isRunning && !this.isPaused) this.leave();
      this.queue.nudge();
    });
  }

  private onTurnEnd(turn: Turn, end: TurnEnd): void {
    const { chat } = this;
    if (turn !== this.prompted || !chat) {
      if (end.error) this.emit({ type: 'notice', text: `Between turns: ${end.error.message}` });
      if (!this.prompted && !this.end.error) this.end = { ...end, outcome: 'done', error: undefined };
      return;
    }
    this.end = end;
    if (this.hasWaitingMessage && !end.error) {
      // The two answers share a response.
      this.paragraphs.wantsBreak = true;
      return this.start(chat);
    }
    if (!this.hasWaitingMessage) this.answer.noteIn(chat, end.outcome === 'done');
    this.owner.onEnd(chat, end);
  }

  private async *read(reader: object): AsyncGenerator<ChatEvent[]> {
    while (this.reader === reader) {
      const first = this.isRunning && !this.shouldPause ? await this.queue.take() : [];
      if (this.reader !== reader) return this.queue.putBack(first);
      const events = [...first, ...this.queue.takeNow()];
      if (this.shouldPause) await this.pause([]);
      else if (!this.isRunning) {
        this.leave();
        return yield [...events, this.end];
      }
      yield this.reader === reader ? events : [...events, { type: 'pause' }];
    }
  }

  private get shouldPause(): boolean {
    return !this.isCancelled && (!this.calls.isEmpty || (this.wantsPause && this.isRunning));
  }

  private async pause(unread: ChatEvent[]): Promise<void> {
    this.reader = undefined;
    if (this.isCancelled) return;
    this.queue.putBack(unread.filter(({ type }) => type !== 'end' && type !== 'pause'));
    this.owner.turns.add(this);
    this.limitPause();
    // A host's step goes on for as long as it runs a tool for agy.
    if (this.client?.endsPauses && this.calls.isEmpty) await this.gap.open();
  }

  private limitPause(): void {
    clearTimeout(this.expiry);
    if (!this.client?.endsPauses) this.expiry = setTimeout(this.cancel, this.owner.pauseLimitMs).unref();
  }

  private leave(): void {
    clearTimeout(this.expiry);
    this.chat?.request.signal.removeEventListener('abort', this.cancel);
    this.owner.turns.delete(this);
  }
}
