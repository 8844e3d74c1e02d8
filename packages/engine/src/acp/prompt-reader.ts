import { AgyError } from '../errors/agy-error.ts';
import { classify } from '../errors/classify.ts';
import { addUsage, noUsage, type Step, type Usage } from '../events/events.ts';
import type { Reply, WireEvent } from '../transport/transport.ts';
import { AnswerFilter } from './answer-filter.ts';
import { readStep } from './read-step.ts';
import type { PromptReply, ToolCall } from './wire.ts';

/** Reads the updates of one prompt as events, and its reply as the truth about how it ended. */
export class PromptReader {
  private readonly answer = new AnswerFilter((text) => this.emit({ type: 'text', text }));
  private readonly running = new Map<string, Step>();
  private usage: Usage = noUsage;
  private context = 0;
  /** In every recording the size of a model call follows its text. */
  private textSinceModelCall = false;

  constructor(
    readonly emit: (event: WireEvent) => void,
    private readonly directory: string,
  ) {}

  text(chunk: string): void {
    this.textSinceModelCall = true;
    this.answer.push(chunk);
  }

  modelCall(used: number, size: number): void {
    this.context = used || this.context;
    this.textSinceModelCall = false;
    this.emit({ type: 'alive', contextLimit: size || undefined });
  }

  toolCall(call: ToolCall, asked = false): Step {
    this.answer.release();
    const earlier = this.running.get(call.toolCallId);
    const step = readStep(call, earlier, this.directory);
    step.judged ||= asked;
    if (step.status === 'running') this.running.set(step.id, step);
    else this.running.delete(step.id);
    this.emit(earlier && step.status === 'running' ? { type: 'alive' } : { type: 'step', step });
    return step;
  }

  /** Counts a reply. A steered prompt has several. */
  count({ usage }: PromptReply): void {
    if (!usage) return;
    this.usage = addUsage(this.usage, {
      input: usage.inputTokens,
      cacheRead: usage.cachedReadTokens,
      cacheWrite: usage.cachedWriteTokens,
      output: usage.outputTokens,
      thinking: usage.thoughtTokens,
      context: this.context || usage.inputTokens + usage.cachedReadTokens + usage.outputTokens,
    });
  }

  /** Throws when the last reply, which agy labels `end_turn` either way, was a failure. */
  conclude({ stopReason, usage }: PromptReply): Reply {
    // No recording shows a failure after earlier model calls, so it may come with their usage.
    const failedLate = this.context > 0 && this.textSinceModelCall && this.answer.holdsFailure;
    const failure = stopReason !== 'cancelled' && (!usage || failedLate) && this.answer.failure();
    if (failure) throw classify(failure);
    if (stopReason === 'max_tokens') this.answer.dropCutNotice();
    this.answer.release();
    if (stopReason === 'end_turn') return { stop: 'done', usage: this.usage };
    if (stopReason === 'cancelled') return { stop: 'cancelled', usage: this.usage };
    if (stopReason === 'max_tokens') return { stop: 'cut', usage: this.usage };
    const message = `agy stopped before it had answered (${stopReason.slice(0, 40)}). Reword the message, or ask it to go on.`;
    throw new AgyError({ kind: 'failed', message });
  }
}
