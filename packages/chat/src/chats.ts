import { EventEmitter } from 'node:events';
import {
  type Aside,
  checkSize,
  Engine,
  type Route,
  route,
  type Step,
  type Turn,
  type TurnEnd,
} from '@opencode-agy/engine';
import { LRUCache } from 'lru-cache';
import { Chat, type ChatParts } from './chat.ts';
import { type Compaction, compact } from './compact.ts';
import { type Binding, Bindings } from './history/bindings.ts';
import { checkPdfs } from './history/pdfs.ts';
import { toContent } from './history/to-content.ts';
import { LiveTurn, type TurnOwner } from './live-turn.ts';
import { type ChatMemory, emptyMemory } from './memory.ts';
import type { ChatsOptions } from './options/options.ts';
import type { ChatRequest, Client, Response } from './request.ts';
import { runTask, type Task, type TaskResult } from './run-task.ts';
import { startTurn } from './start-turn.ts';
import { workdirFor } from './workdir.ts';

const maxChats = 500;

interface Started {
  result?: Turn['result'];
}

/** Keeps agy's conversations in step with a client's chats. Making one starts nothing. */
export class Chats implements ChatParts {
  readonly engine: Engine;
  readonly bindings: Bindings;
  /** `step` is sent when a step of a chat's starts or ends, and `end` when its turn has ended. */
  readonly events = new EventEmitter<{
    end: [chatId: string | undefined, end: TurnEnd];
    step: [chatId: string | undefined, step: Step];
  }>().setMaxListeners(0);
  private readonly turns = new Set<LiveTurn>();
  /** What agy has done between turns and no request has collected, by chat id or else by conversation id. */
  private readonly uncollected = new LRUCache<string, LiveTurn>({ max: maxChats });
  private readonly memories = new LRUCache<string, ChatMemory>({ max: maxChats });
  private readonly owner: TurnOwner;

  constructor(readonly options: ChatsOptions) {
    this.engine = new Engine(options);
    this.bindings = new Bindings(this.engine);
    this.owner = {
      turns: this.turns,
      pauseLimitMs: options.idleTimeoutMs,
      start: (...args) => this.start(...args),
      onStep: (chatId, step) => this.events.emit('step', chatId, step),
      onEnd: (chat, end) => {
        if (end.outcome === 'done') chat.memory.lastEnd = end;
        this.events.emit('end', chat.request.id, end);
      },
    };
  }

  /** Answers a request with agy's events. A failure is the `end` event. */
  send(request: ChatRequest): Response {
    // What is on the screen, and which of it agy has heard.
    const chat = new Chat(this, request);
    if (request.sends === 'aside') return new LiveTurn(this.owner, undefined, request.policy).begin(chat);

    // A paused turn gets the results that it waits for, and any message that steers it.
    const paused = [...this.turns].find((turn) => turn.isContinuedBy(request));
    if (paused) return paused.resume(chat);

    // What agy has said since the last turn comes first. `begin` then calls `start`.
    const turn = this.collect(chat) ?? new LiveTurn(this.owner, request.id, request.policy);
    return chat.wantsTurn ? turn.begin(chat) : turn.show(chat);
  }

  /** Hands the new messages to the engine. `delivery` continues the chat's conversation, catches it up, or seeds a new one. */
  private start(...[chat, destination, review]: Parameters<TurnOwner['start']>): ReturnType<TurnOwner['start']> {
    const { history, instructions, tools, mode, jsonSchema, author, policy, connectedKey } = chat.request;
    // Before anything waits or starts, so that a message past the limit is refused at once.
    const newest = history.entries.slice(history.firstUnanswered).at(-1)?.parts ?? [];
    checkPdfs(newest);
    checkSize(toContent(newest), tools?.lean);
    const directory = workdirFor(this.options, chat.request.directory, {
      previous: chat.bindings[0]?.directory,
      notice: (text) => destination.emit({ type: 'notice', text }),
    });
    const started: Started = {};
    const onAside = chat.request.sends === 'aside' ? undefined : this.asideHandler(chat.request, started);
    if (onAside) chat.memory.setup = { instructions, tools, onAside };
    const turn = startTurn(this.engine, {
      ...{ route: chat.route, directory, instructions, tools, mode, jsonSchema, author, policy, connectedKey },
      review,
      plan: (account) => chat.delivery({ ...destination, account, directory }),
      onAside,
    });
    started.result = turn.result;
    return { turn, directory };
  }

  /** Runs one prompt that belongs to no chat. */
  run(task: Task): Promise<TaskResult> {
    return runTask(this.engine, task);
  }

  /** Has agy summarise a chat, and then shrink its own copy of it. */
  compact(request: ChatRequest, compaction: Compaction): Promise<{ summary: string; end: TurnEnd }> {
    // A paused turn holds the conversation, and its history is about to be replaced.
    for (const turn of this.turnsOf(request.id)) turn.cancel();
    return compact(this, new Chat(this, request), compaction);
  }

  /** Newest first. After an undo, background work may be in one that the chat has left. */
  conversationsOf(chatId: string | undefined): string[] {
    return chatId ? this.bindings.read(chatId).map(({ conversationId }) => conversationId) : [];
  }

  /** Ends a chat's background work. */
  async stopJobs(chatId: string | undefined): Promise<void> {
    await Promise.all(this.conversationsOf(chatId).map((id) => this.engine.stopJobs(id)));
  }

  /** Ends all that agy is doing for a chat that is gone. */
  async end(chatId: string): Promise<void> {
    for (const turn of this.turnsOf(chatId)) turn.cancel();
    this.uncollected.get(chatId)?.cancel();
    this.uncollected.delete(chatId);
    await this.stopJobs(chatId);
  }

  get hasTurns(): boolean {
    return this.turns.size > 0;
  }

  /** The turns of a chat that are running or paused. */
  turnsOf(chatId: string | undefined): LiveTurn[] {
    return [...this.turns].filter((turn) => chatId !== undefined && turn.chatId === chatId);
  }

  /** The turn whose response the chat's client is reading, or will read next. */
  nextTurnOf(chatId: string): LiveTurn | undefined {
    return this.turnsOf(chatId).at(-1) ?? this.uncollected.get(chatId);
  }

  /** A chat stays on its account for as long as that account has the model. */
  routeFor(model: string, bindings: Binding[]): Route {
    const account = bindings.find((binding) => !binding.isAccountTemporary)?.account;
    const fresh = route(this.options, model);
    if (!account || account === fresh.account) return fresh;
    const isOffered = this.engine.catalog.cached(account)?.models.some(({ id }) => id.startsWith(fresh.model ?? ''));
    return isOffered === false ? fresh : route(this.options, model, account);
  }

  memoryOf(chatId: string | undefined): ChatMemory {
    const memory = (chatId !== undefined && this.memories.get(chatId)) || emptyMemory();
    if (chatId !== undefined) this.memories.set(chatId, memory);
    return memory;
  }

  /** A method of its own, so that the handler, which outlives the turn, does not keep the history in memory. */
  private asideHandler({ id, policy, client }: ChatRequest, started: Started): (aside: Aside) => void {
    return (aside) => {
      if (aside.type === 'title') return client?.onTitle?.(aside.title);
      const key = id ?? started.result?.conversationId ?? '';
      const turn = this.uncollected.get(key) ?? new LiveTurn(this.owner, id, policy, client);
      this.uncollected.set(key, turn);
      if (aside.type === 'notice') turn.emit({ type: 'notice', text: aside.text });
      else turn.followUnprompted(aside.turn, () => this.isLeftBehind(aside.turn, id, client));
    };
  }

  /** An undo shows in the bindings only once the next message has been sent. Until then, only the client knows. */
  private async isLeftBehind({ result }: Turn, chatId?: string, client?: Client): Promise<boolean> {
    const [latest] = this.conversationsOf(chatId);
    if (latest && latest !== result.conversationId) return true;
    return (await client?.hasUndone?.()) ?? false;
  }

  private collect({ request, bindings }: Chat): LiveTurn | undefined {
    const key = request.id ?? bindings[0]?.conversationId ?? '';
    const turn = this.uncollected.get(key);
    this.uncollected.delete(key);
    return turn;
  }
}
