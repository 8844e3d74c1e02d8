import { type Content, type Delivery, type Route, route, type Target } from '@opencode-agy/engine';
import { adoptFromBridge } from '../read-call/adopt-bridge.ts';
import type { Call } from '../read-call/read-call.ts';
import { type History, readHistory, sha256 } from '../read-call/read-history.ts';
import { memoryOf, type Runtime } from '../runtime.ts';
import type { Binding } from './bindings.ts';
import { compose } from './compose.ts';
import { answerHash, bestMatch, type Match } from './match.ts';

/** One call's view of a chat: what is on the screen, and which of it agy has heard. */
export class Chat {
  readonly history: History;
  /** Newest first, as they were when the call came. */
  readonly bindings: Binding[];
  private readonly key: string;
  private saved?: Binding;

  constructor(
    private readonly runtime: Runtime,
    readonly call: Call,
  ) {
    this.history = readHistory(call);
    this.key =
      call.sessionId ?? `anonymous-${sha256([call.directory, call.system, this.history.entries[0]?.hash].join('\0'))}`;
    this.bindings = call.kind === 'aside' ? [] : runtime.bindings.read(this.key);
  }

  /** A chat stays on its account for as long as that account has the model. */
  route(): Route {
    const { options, engine } = this.runtime;
    const account = this.bindings.find((binding) => !binding.borrowed)?.account;
    const fresh = route(options, this.call.modelId);
    if (!account || account === fresh.account) return fresh;
    const offered = engine.catalog.cached(account)?.models.some(({ id }) => id.startsWith(fresh.model ?? ''));
    return offered === false ? fresh : route(options, this.call.modelId, account);
  }

  /** False when the host calls only to pass on a reminder, or the result of one of our own helper tools. */
  get wantsTurn(): boolean {
    const { entries, firstUnanswered, asksToGoOn } = this.history;
    const last = this.call.prompt.at(-1)?.role;
    return (
      firstUnanswered < entries.length ||
      asksToGoOn ||
      last === 'tool' ||
      (last === 'assistant' && !this.call.hostVersion)
    );
  }

  /** What is new for the conversation on `account`, and how to remember that it has been sent. */
  delivery(account: string, directory: string, tell: Teller): Delivery {
    const { runtime, call, history } = this;
    const memory = memoryOf(runtime, call.sessionId);
    const match = this.match(account, memory.swallowed.length > 0);
    let model: string | undefined;
    return {
      resume: match && { id: match.binding.conversationId, stamp: match.binding.stamp },
      compose: (target: Target): Content[] => {
        model = target.model?.id;
        if (target.model && model !== memory.model) tell.line(`◆ model: ${target.model.name}`);
        memory.model = model;
        const { swallowed } = memory;
        return compose(
          { history, heard: match?.heard ?? 0, swallowed, imageInput: runtime.options.imageInput, notice: tell.notice },
          target,
        );
      },
      onSent: ({ id, stamp }) => {
        memory.swallowed = [];
        if (call.kind === 'aside') return;
        this.saved = {
          conversationId: id,
          account,
          model,
          directory,
          updatedAt: Date.now(),
          hashes: history.entries.map((entry) => entry.hash),
          stamp,
          lastMessageId: call.messageIds?.at(-1),
          summary: history.summary?.hash,
          lean: runtime.options.tools === 'opencode' || undefined,
          borrowed: call.modelId.includes('/') || account !== this.route().account || undefined,
        };
        runtime.bindings.save(this.key, this.saved);
      },
    };
  }

  noteAnswer(tail: string): void {
    if (this.saved && !this.call.sessionId)
      this.runtime.bindings.amend(this.key, this.saved, { answer: answerHash(tail) });
  }

  private match(account: string, hasSwallowed: boolean): Match | undefined {
    const { runtime, call, history } = this;
    if (call.kind === 'aside') return undefined;
    // Read again: a steering message, or another process, may have written since the call came.
    const stored = runtime.bindings.read(this.key);
    const lean = runtime.options.tools === 'opencode';
    const usable = stored.filter(
      (binding) =>
        binding.account === account &&
        Boolean(binding.lean) === lean &&
        (hasSwallowed || !binding.compacted?.swallowed),
    );
    const mayAdopt =
      !lean && history.firstUnanswered > 0 && call.sessionId !== undefined && !runtime.bindings.knows(this.key);
    const adopted = mayAdopt ? adoptFromBridge(call, history, runtime.options.stateDir) : undefined;
    return adopted?.binding.account === account ? adopted : bestMatch(usable, history, call);
  }
}

export interface Teller {
  line(text: string): void;
  notice(text: string): void;
}
