import { type Delivery, defaultAccount, type Route, seesImages, sha256, type Target } from '@opencode-agy/engine';
import type { Binding, Bindings } from './history/bindings.ts';
import { compose } from './history/compose.ts';
import { hashAnswers, type TextHash } from './history/hashes.ts';
import type { Entry } from './history/history.ts';
import { bestMatch, type Match } from './history/match.ts';
import type { ChatMemory } from './memory.ts';
import type { ChatsOptions } from './options/options.ts';
import type { ChatRequest, WorkEvent } from './request.ts';

/** Each costs a hash of the history and a look at the disk. */
const maxFailedEntries = 10;

export interface ChatParts {
  options: ChatsOptions;
  bindings: Bindings;
  routeFor(model: string, bindings: Binding[]): Route;
  memoryOf(id: string | undefined): ChatMemory;
}

/** The turn that a message goes into. */
export interface Destination {
  account: string;
  directory: string;
  /** For a turn that is running: how many entries it has heard. */
  heard?: number;
  emit(event: WorkEvent): void;
  onBound(binding: Binding): void;
}

/** One request's view of a chat: what is on the screen, and which of it agy has heard. */
export class Chat {
  /** Newest first, as they were when the request came. */
  readonly bindings: Binding[];
  readonly route: Route;
  readonly memory: ChatMemory;
  /** The name that its bindings are stored under. Undefined if it can have none. */
  private readonly key?: string;
  /** Its last turn ran in another process, which may have ended before it passed on what the client's tools gave. */
  private readonly mayOweResults: boolean;

  constructor(
    private readonly parts: ChatParts,
    readonly request: ChatRequest,
  ) {
    const { id, sends } = request;
    if (sends !== 'aside') this.key = id ?? this.keyOfHeard();
    this.bindings = this.stored();
    this.route = parts.routeFor(request.model, this.bindings);
    this.memory = parts.memoryOf(id);
    this.mayOweResults = id !== undefined && request.tools !== undefined && this.memory.setup === undefined;
  }

  get wantsTurn(): boolean {
    const { sends, history } = this.request;
    if (sends !== 'if-new') return sends !== 'nothing';
    return Math.max(history.firstUnanswered, this.match(this.route.account)?.heard ?? 0) < history.entries.length;
  }

  /** What is new for the destination's conversation, and how to remember that it has been sent. */
  delivery({ account, directory, heard, emit, onBound }: Destination): Delivery {
    const { memory, request } = this;
    const match = heard === undefined ? this.match(account) : undefined;
    let model: string | undefined;
    return {
      resume: match && { id: match.binding.conversationId, stamp: match.binding.stamp },
      compose: (target) => {
        model = target.model?.id;
        if (target.model && model !== memory.model) emit({ type: 'progress', text: `◆ model: ${target.model.name}` });
        memory.model = model;
        if (model) request.onModel?.(model);
        const draft = {
          history: this.mayOweResults ? { hasUnheardResults: true, ...request.history } : request.history,
          heard: heard ?? match?.heard ?? 0,
          unheard: memory.unheard,
          readsFiles: !request.tools?.lean,
          noImages: this.whyNoImages(target),
          notice: (text: string) => emit({ type: 'notice', text }),
          onReseed: () => request.client?.onReseed?.(this.whyReseeded(account, match), this.bindings.length > 0),
        };
        return compose(draft, target);
      },
      onSent: ({ id: conversationId, stamp }) => {
        memory.unheard = [];
        if (request.sends === 'aside') return;
        const binding = { ...this.screen(account), conversationId, stamp, account, model, directory };
        if (request.id !== undefined) this.parts.bindings.save(request.id, binding);
        else if (this.key && match) this.parts.bindings.drop(this.key, match.binding);
        onBound(binding);
      },
    };
  }

  /** Records the answer as the client should show it from now on. A client may also drop one that did not end well. */
  noteAnswer(binding: Binding, text: TextHash, isComplete: boolean): void {
    const { id, history } = this.request;
    const entries = history.entries.slice(0, binding.hashes.length);
    const answers = [hashAnswers(entries, text), ...(isComplete ? [] : (binding.answers ?? []))];
    if (id !== undefined) this.parts.bindings.amend(id, binding, { answers });
    else this.parts.bindings.save(this.keyByContent(entries, answers[0]), binding);
  }

  /** What agy said between turns now stands under the client's latest message, and goes if that is undone. */
  noteShown(conversationId: string | undefined): void {
    const { id, history } = this.request;
    const { binding, heard } = bestMatch(this.bindings, history) ?? {};
    // All that comes before `lastMessageId` counts as heard.
    if (id === undefined || heard !== history.entries.length) return;
    if (binding?.lastMessageId && binding.conversationId === conversationId)
      this.parts.bindings.amend(id, binding, { lastMessageId: history.messageIds?.at(-1) });
  }

  private screen(account: string): Pick<Binding, 'hashes' | 'updatedAt'> & Partial<Binding> {
    const { id, history, model, tools } = this.request;
    return {
      updatedAt: Date.now(),
      hashes: history.entries.map((entry) => entry.hash),
      answers: history.answersMayChange && id !== undefined ? [hashAnswers(history.entries)] : undefined,
      lastMessageId: history.messageIds?.at(-1),
      summary: history.summary?.hash,
      lean: tools?.lean || undefined,
      isAccountTemporary: model.includes('/') || account !== this.route.account || undefined,
    };
  }

  private match(account: string): Match | undefined {
    const { key, request, memory } = this;
    if (key === undefined) return undefined;
    const { bindings } = this.parts;
    const lean = Boolean(request.tools?.lean);
    // Read again: a steering message, or another process, may have written since the request came.
    const stored = this.stored();
    const mayAdopt = stored.length === 0 && !lean && account === defaultAccount && request.history.firstUnanswered > 0;
    const adopted = mayAdopt && !bindings.knows(key) ? request.adopt?.() : undefined;
    if (adopted) {
      const { conversationId, heard } = adopted;
      return { heard, binding: { conversationId, account, directory: request.directory, updatedAt: 0, hashes: [] } };
    }
    const isUsable = (binding: Binding): boolean =>
      binding.account === account &&
      Boolean(binding.lean) === lean &&
      (memory.unheard.length > 0 || !binding.compacted?.hidesMessage);
    return bestMatch(stored.filter(isUsable), request.history);
  }

  /**
   * Without an id, several conversations with this history are as many callers'. Each may hold what is not on the
   * screen, such as a step's output or the answer to a question, and nothing says which is this caller's.
   */
  private stored(): Binding[] {
    const all = this.key === undefined ? [] : this.parts.bindings.read(this.key);
    return this.request.id === undefined && all.length > 1 ? [] : all;
  }

  /** agy has also heard the unanswered messages whose turns failed. A first message alone proves no caller. */
  private keyOfHeard(): string | undefined {
    const { entries, firstUnanswered } = this.request.history;
    if (firstUnanswered === 0) return undefined;
    for (
      let heard = Math.min(entries.length - 1, firstUnanswered + maxFailedEntries);
      heard > firstUnanswered;
      heard--
    ) {
      const key = this.keyByContent(entries.slice(0, heard));
      if (this.parts.bindings.knows(key)) return key;
    }
    return this.keyByContent(entries.slice(0, firstUnanswered));
  }

  /** Without an id, two callers share a name only if all that either has said and been told is the same. */
  private keyByContent(entries: Entry[], answers = hashAnswers(entries)): string {
    const { directory, instructions } = this.request;
    return `anonymous-${sha256(JSON.stringify([directory, instructions, entries.map(({ hash }) => hash), answers]), 'base64url')}`;
  }

  private whyReseeded(account: string, match: Match | undefined): string {
    if (match) return 'agy has lost the conversation, or it was left in an unknown state';
    const [latest] = this.bindings;
    if (!latest && this.request.id === undefined)
      return 'the request names no session, and its history fits no single conversation';
    if (!latest) return 'no conversation is known for this chat';
    if (latest.account !== account) return 'the account has changed';
    const place = latest.hashes.findIndex((hash, place) => hash !== this.request.history.entries[place]?.hash);
    return place < 0 ? 'an answer was changed or taken back' : `message ${place + 1} was changed or taken back`;
  }

  private whyNoImages({ model }: Target): string | undefined {
    if (!this.parts.options.imageInput)
      return 'the option "imageInput" is false. Set it to true, or describe the image in words.';
    return model && !seesImages(model.id) ? `${model.name} cannot see images. Pick another model.` : undefined;
  }
}
