import { flush } from '../runtime/output.ts';
import { delayOf, pause } from '../runtime/timing.ts';
import type { Step, Usage } from '../script/steps.ts';
import { fireHooks, inject } from './fire-hooks.ts';
import { contextTokens, type Session, systemTokens } from './session.ts';
import { addUsage, countTokens, noUsage, totalTokens } from './usage.ts';
import type { ModelCall, SystemStep, ToolCall, View } from './view.ts';

const CACHED_SHARE = 0.8;
const SUMMARY_TOKENS = 200;
const SYSTEM_ROWS = {
  checkpoint: 'CHECKPOINT',
  error_message: 'ERROR_MESSAGE',
  system_message: 'SYSTEM_MESSAGE',
  unknown: 'GENERIC',
} as const;

/** The state of one turn, and the book-keeping of its model calls. */
export class Turn {
  readonly session: Session;
  readonly view: View;
  readonly abort = new AbortController();
  readonly signal = this.abort.signal;
  /** Tool results, as the model saw them. */
  readonly results: string[] = [];
  /** Messages that arrived during the turn and wait for the model's next call. */
  readonly steering: (() => Step[])[] = [];
  /** Absent until a model call has ended. */
  usage?: Usage;
  /** Figures that a step dictates for the model call under way, or the next. */
  pinned?: Partial<Usage>;
  /** The text of the last model call that had any. */
  lastText = '';
  /** Compaction calls the model without the hooks. */
  isCompaction = false;
  /** The `PreInvocation` hooks have run for a model call that has not ended. */
  isPrepared = false;
  private call?: ModelCall;
  /** What the hooks are told of the latest model call, until those after it have run. */
  private invocation?: { initialNumSteps: number; invocationNum: number };
  private invocations = 0;
  private onSteer?: () => void;

  constructor(session: Session, view: View) {
    this.session = session;
    this.view = view;
  }

  get inCall(): boolean {
    return this.call !== undefined;
  }

  steer(hearIt: () => Step[]): void {
    this.steering.push(hearIt);
    this.onSteer?.();
  }

  /** Resolves once a steering message waits. */
  steered(): Promise<void> {
    return new Promise((resolve) => {
      this.onSteer = resolve;
      if (this.steering.length) resolve();
    });
  }

  async prepareCall(): Promise<void> {
    if (this.isPrepared) return;
    this.isPrepared = true;
    if (this.isCompaction) return;
    this.invocation = { initialNumSteps: this.session.conversation.state.steps, invocationNum: this.invocations++ };
    inject(this.session, await fireHooks(this.session, 'PreInvocation', this.invocation, this.signal));
  }

  /** Follows a model call and its tools. Returns whether a hook ends the turn. */
  async afterCall(): Promise<boolean> {
    const { invocation } = this;
    this.invocation = undefined;
    const replies = invocation ? await fireHooks(this.session, 'PostInvocation', invocation, this.signal) : [];
    inject(this.session, replies);
    return replies.some(({ terminationBehavior }) => terminationBehavior === 'terminate');
  }

  async openCall(): Promise<ModelCall> {
    if (this.call) return this.call;
    await this.prepareCall();
    const call = this.startCall();
    await pause('firstText', this.signal);
    return call;
  }

  async stream(kind: 'text' | 'thinking', chunks: string[], repeat = 1): Promise<void> {
    const call = await this.openCall();
    const paced = delayOf('chunk') > 0;
    for (let round = 0; round < repeat; round++) {
      for (const chunk of chunks) {
        const hasRoom = kind === 'text' ? this.say(call, chunk) : this.think(call, chunk);
        if (hasRoom && !paced) continue;
        await (paced ? pause('chunk', this.signal) : flush());
        this.signal.throwIfAborted();
      }
    }
  }

  /** Ends the model call under way, or an empty one, with the tools that it invokes. */
  endCall(tools: Pick<ToolCall, 'name' | 'input'>[] = []): void {
    const call = this.call ?? this.startCall();
    const { conversation } = this.session;
    const usage = this.measure(call, tools);
    this.call = this.pinned = undefined;
    this.isPrepared = false;
    this.lastText = call.text || this.lastText;
    this.usage = addUsage(this.usage ?? noUsage(), usage);

    conversation.state.usage = addUsage(conversation.state.usage, usage);
    conversation.state.cached = Math.floor((usage.input + usage.cached) * CACHED_SHARE);
    this.setContext(totalTokens(usage));
    conversation.addRow(call.index, {
      source: 'MODEL',
      type: 'PLANNER_RESPONSE',
      input_tokens: usage.input,
      cache_read_tokens: usage.cached,
      output_tokens: usage.output,
      content: call.text || undefined,
      thinking: call.thinking || undefined,
      tool_calls: tools.length ? tools.map(({ name, input }) => ({ name, args: input })) : undefined,
    });
    this.view.callEnded(call, usage);
  }

  setContext(tokens: number): void {
    this.session.conversation.state.tokens = tokens - systemTokens(this.session);
  }

  compact(): void {
    const { state } = this.session.conversation;
    state.tokens = Math.min(SUMMARY_TOKENS, Math.floor(state.tokens / 4));
    state.cached = 0;
    this.systemStep('checkpoint', 'The conversation was compacted.');
  }

  systemStep(step: SystemStep, text: string): void {
    const { conversation } = this.session;
    const index = conversation.nextIndex();
    const fields = step === 'error_message' ? { error: text, content: `Error: ${text}` } : { content: text };
    conversation.addRow(index, { source: 'SYSTEM', type: SYSTEM_ROWS[step], ...fields });
    this.view.systemStep(step, index);
  }

  private startCall(): ModelCall {
    this.call = { index: this.session.conversation.nextIndex(), startedAt: performance.now(), text: '', thinking: '' };
    return this.call;
  }

  private say(call: ModelCall, chunk: string): boolean {
    // Over ACP, a blank line parts the text of one model call from that of the last.
    const separator = this.lastText && !call.text && this.session.protocol === 'acp' ? '\n\n' : '';
    call.text += chunk;
    return this.view.text(separator + chunk, call.index);
  }

  private think(call: ModelCall, chunk: string): boolean {
    call.thinking += chunk;
    return this.view.thought(chunk);
  }

  private measure(call: ModelCall, tools: Pick<ToolCall, 'input'>[]): Usage {
    const context = Math.max(1, contextTokens(this.session));
    const cached = Math.min(this.session.conversation.state.cached, Math.floor(context * CACHED_SHARE));
    const thinking = this.pinned?.thinking ?? countTokens(call.thinking);
    const output = thinking + countTokens(call.text + tools.map(({ input }) => JSON.stringify(input)).join(''));
    return { input: context - cached, cached, output, thinking, ...this.pinned };
  }
}
