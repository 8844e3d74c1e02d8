import { type Model, pickModel } from '../catalog/families.ts';
import { AgyError } from '../errors/agy-error.ts';
import { type Content, noUsage, type Verdict } from '../events/events.ts';
import { answerAs } from '../events/follow-ups.ts';
import { asPlainMessage, leadingCommand } from '../events/literal-slash.ts';
import type { Endpoint } from '../relay/endpoint.ts';
import { oneLine } from '../text/plain-text.ts';
import type { Conversation, ConversationSpec, Reply, WireEvent } from '../transport/transport.ts';
import type { Agent } from './agent.ts';
import { PromptReader } from './prompt-reader.ts';
import { readQuestions } from './read-questions.ts';
import * as wire from './wire.ts';

interface Running {
  reader: PromptReader;
  /** The reply that ends the prompt: the last message's, when it has been steered. */
  reply: Promise<wire.PromptReply>;
  /** Fires when agy's open requests no longer matter. */
  over: AbortController;
  giveUp(): void;
}

/** One conversation, open in an `agy acp` process. */
export class Session implements Conversation {
  model?: Model;
  inUse = false;
  lastUsed = Date.now();
  ranCommand = false;
  private mode?: string;
  private running?: Running;
  private readonly models: Model[];

  constructor(
    readonly id: string,
    readonly agent: Agent,
    public spec: ConversationSpec,
    private readonly opened: wire.OpenedSession,
    readonly personalPlan?: string,
    readonly endpoint?: Endpoint,
  ) {
    this.models = opened.models?.availableModels.map(({ modelId, name }) => ({ id: modelId, name })) ?? [];
    this.model = this.models.find((model) => model.id === opened.models?.currentModelId);
    this.mode = opened.modes?.currentModeId;
  }

  /** A resumed session has forgotten its model and mode, and a new one may start in `auto`. */
  async configure(spec: ConversationSpec): Promise<void> {
    this.spec = spec;
    this.endpoint?.attach(spec.relay);
    const wanted = spec.model ?? this.opened.models?.currentModelId;
    if (wanted && wanted !== this.model?.id) {
      const model = this.models.length > 0 ? pickModel(this.models, wanted) : { id: wanted, name: wanted };
      if (model.id !== this.model?.id)
        await this.agent.request('session/set_model', { sessionId: this.id, modelId: model.id });
      this.model = model;
    }
    if (this.mode !== spec.mode) {
      await this.agent.request('session/set_config_option', { sessionId: this.id, configId: 'mode', value: spec.mode });
      this.mode = spec.mode;
    }
  }

  async prompt(content: Content[], emit: (event: WireEvent) => void): Promise<Reply> {
    const { directory, jsonSchema } = this.spec;
    if (jsonSchema)
      emit({
        type: 'notice',
        text: 'Over ACP agy is asked to follow the JSON schema, but nothing enforces it.',
        standing: true,
      });
    const reader = new PromptReader(emit, directory);
    const over = new AbortController();
    let giveUp = (): void => {};
    const givenUp = new Promise<undefined>((resolve) => (giveUp = () => resolve(undefined)));
    const running: Running = {
      reader,
      reply: this.send(jsonSchema ? [...content, ...answerAs(jsonSchema)] : content, reader),
      over,
      giveUp,
    };
    this.running = running;
    try {
      for (;;) {
        const latest = running.reply;
        const reply = await Promise.race([latest, givenUp]);
        if (!reply) return { stop: 'cancelled', usage: noUsage };
        if (latest === running.reply) return reader.conclude(reply);
      }
    } finally {
      this.running = undefined;
      over.abort();
    }
  }

  steer(content: Content[]): void {
    if (!this.running) return;
    this.running.reply = this.send(content, this.running.reader);
    this.running.reply.catch(() => {});
  }

  cancel(): void {
    const running = this.running;
    if (!running || running.over.signal.aborted) return;
    this.agent.connection.notify('session/cancel', { sessionId: this.id });
    running.over.abort();
    const escalate = setTimeout(() => {
      if (this.running !== running) return;
      this.agent.process.killCommandsOf(this.id);
      this.abandon();
      running.giveUp();
    }, this.agent.config.terminationGraceMs);
    escalate.unref();
  }

  abandon(): void {
    void this.agent.close(this);
    this.agent.retire();
  }

  finish(): void {
    this.inUse = false;
    // The relay holds the turn and all its tool results.
    this.spec = { ...this.spec, relay: undefined };
    this.endpoint?.attach(undefined);
    this.lastUsed = Date.now();
    // It may list processes, for which the end of the turn need not wait.
    setImmediate(() => this.agent.tidy()).unref();
  }

  onUpdate(update: wire.Update): void {
    const reader = this.running?.reader;
    const text = update.content?.text;
    switch (update.sessionUpdate) {
      case 'agent_message_chunk':
        if (typeof text === 'string') reader?.text(text);
        break;
      case 'agent_thought_chunk':
        if (typeof text === 'string') reader?.emit({ type: 'thought', text });
        break;
      case 'tool_call':
      case 'tool_call_update': {
        const call = wire.toolCall.safeParse(update).data;
        if (call?.kind === 'execute') this.ranCommand = true;
        if (call) reader?.toolCall(call);
        break;
      }
      default:
        this.onNews(update);
    }
  }

  async onPermission({ toolCall, options }: wire.PermissionParams): Promise<object> {
    const running = this.running;
    if (!running) {
      const text = `Denied "${oneLine(toolCall.title ?? toolCall.name ?? 'a step')}": one of agy's background tasks asked for it after the turn had ended. Ask agy to do it again if you want it.`;
      this.spec.onAside?.({ type: 'notice', text });
    }
    const step = running?.reader.toolCall(toolCall, true);
    const verdict = step
      ? await this.ask<Verdict>((request) => ({ type: 'permission', step, ...request }))
      : ({ allow: false } as const);
    // Never an "always" option: agy would then stop asking, and the host's rules would no longer decide.
    const option = verdict && options.find(({ kind }) => kind === (verdict.allow ? 'allow_once' : 'reject_once'));
    return { outcome: option ? { outcome: 'selected', optionId: option.optionId } : { outcome: 'cancelled' } };
  }

  async onQuestion(params: wire.QuestionParams): Promise<object> {
    const { questions, fill } = readQuestions(params);
    const answers = await this.ask<string[][] | undefined>((request) => ({ type: 'question', questions, ...request }));
    if (answers) return { action: 'accept', content: fill(answers) };
    return { action: this.running?.over.signal.aborted === false ? 'decline' : 'cancel' };
  }

  private onNews(update: wire.Update): void {
    const news = wire.sessionNews.safeParse(update).data;
    if (!news) return;
    if (news.sessionUpdate === 'usage_update') this.running?.reader.modelCall(news.used, news.size);
    if (news.sessionUpdate === 'session_info_update' && news.title)
      this.spec.onAside?.({ type: 'title', title: oneLine(news.title) });
    // agy can change the mode by itself, after /plan for one.
    const mode = news.currentModeId ?? news.configOptions?.find((option) => option.id === 'mode')?.currentValue;
    if (typeof mode === 'string') this.mode = mode;
  }

  /** Undefined when the prompt ends before there is an answer. */
  private ask<Answer>(
    event: (request: { respond(answer: Answer): void; signal: AbortSignal }) => WireEvent,
  ): Promise<Answer | undefined> {
    const running = this.running;
    if (!running || running.over.signal.aborted) return Promise.resolve(undefined);
    const { signal } = running.over;
    return new Promise((resolve) => {
      const respond = (answer?: Answer): void => {
        signal.removeEventListener('abort', moot);
        resolve(answer);
      };
      const moot = (): void => respond();
      signal.addEventListener('abort', moot);
      running.reader.emit(event({ respond, signal }));
    });
  }

  private async send(content: Content[], reader: PromptReader): Promise<wire.PromptReply> {
    const word = this.spec.command ? undefined : leadingCommand(content);
    const prompt = word === undefined || (await this.agent.hasCommand(word)) ? content : asPlainMessage(content);
    const reply = wire.promptReply.safeParse(
      await this.agent.connection.request('session/prompt', { sessionId: this.id, prompt }),
    ).data;
    if (!reply)
      throw new AgyError({
        kind: 'protocol',
        message: 'agy ended the turn with a reply that is not ACP. Run `agy update`.',
      });
    reader.count(reply);
    return reply;
  }
}
