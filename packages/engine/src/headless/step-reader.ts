import type { Account } from '../accounts/account.ts';
import { addUsage, noUsage, type Step, type Usage } from '../events/events.ts';
import type { HookCall } from '../hook/listeners.ts';
import { oneLine } from '../text/plain-text.ts';
import type { Setup, WireEvent } from '../transport/transport.ts';
import { Answer } from './answer.ts';
import { enforcesSchema, skipsPermissions } from './build-args.ts';
import { readStep, stepId } from './read-step.ts';
import type { Result, StepUpdate } from './wire.ts';

/** The result follows a denial within milliseconds. A step cannot stay open for ever, since it pauses the watchdog. */
const denialWithinMs = 5000;

/** Reads the steps of one turn as events, and keeps what is needed to judge how it ended. */
export class StepReader {
  usage: Usage = noUsage;
  /** The latest thing that decides whether the turn is complete. Undefined until agy has taken the message. */
  last?: 'work' | 'answer' | 'error';
  /** A step or a model call went wrong, even if agy then recovered. */
  stumbled = false;
  compacted = false;
  readonly steps = new Map<number, Step>();
  /** Steps that ended with nothing to show. A denied step looks the same, and only the result tells them apart. */
  doubtful: Step[] = [];
  private readonly hooked = new Map<number, Step>();
  private doubtTimer?: NodeJS.Timeout;
  private readonly answer: Answer;
  private speaking?: { index: number; since: number };

  constructor(
    private readonly conversationId: string,
    private readonly setup: Setup & { account?: Pick<Account, 'guest'> },
    private readonly emit: (event: WireEvent) => void,
  ) {
    this.answer = new Answer(enforcesSchema(setup));
  }

  get unfinished(): Step[] {
    return [...this.steps.values()].filter((step) => step.status === 'running');
  }

  /** The hook's step, under the id that the stream gives it. */
  noteHookCall({ step, index, subagent }: HookCall): Step {
    if (subagent || index === undefined) return step;
    this.hooked.set(index, step);
    const whole = { ...step, id: stepId(this.conversationId, index) };
    if (this.steps.get(index)?.status === 'running') this.steps.set(index, whole);
    return whole;
  }

  /** Returns the tool's step, if the update is about one. */
  read(update: StepUpdate): Step | undefined {
    this.last ??= 'work';
    this.emit({ type: 'alive' });
    if (update.usage && update.state !== 'ACTIVE') this.count(update.usage);
    // `finish` only carries the answer to a JSON schema.
    if (update.tool_name === 'finish' || update.step_type === 'finish') return undefined;
    if (update.tool_name || this.steps.has(update.step_index)) return this.readTool(update);
    if (update.step_type === 'agent_response') this.readResponse(update);
    if (update.step_type === 'checkpoint') this.compacted = true;
    if (update.step_type === 'error_message') {
      this.last = 'error';
      this.stumbled = true;
    }
    return undefined;
  }

  /** Shows all that was held back. */
  close(result?: Result, denied: Step[] = []): void {
    this.settleDoubts(denied);
    const structured = result?.structured_output;
    const text = structured ? JSON.stringify(structured) : this.answer.rest(result?.response);
    if (text) this.emit({ type: 'text', text });
  }

  private readResponse({ step_index: index, state, text_delta: delta, duration_seconds: seconds }: StepUpdate): void {
    // A denial ends the turn, so the steps before another model call have really run.
    this.settleDoubts();
    if (delta?.trim() && this.speaking?.index !== index) {
      this.speaking = { index, since: performance.now() };
      this.emit({ type: 'progress', text: `▸ response: ${oneLine(delta.replaceAll('\uFFFD', ''), 60)}` });
    }
    const text = this.answer.push(delta ?? '');
    if (text) this.emit({ type: 'text', text });
    this.last = 'work';
    if (state !== 'DONE' || this.speaking?.index !== index) return;
    this.last = 'answer';
    const took = seconds ?? (performance.now() - this.speaking.since) / 1000;
    this.emit({ type: 'progress', text: `● response (${took.toFixed(1)}s)` });
  }

  private readTool(update: StepUpdate): Step | undefined {
    const earlier = this.steps.get(update.step_index);
    if (earlier && earlier.status !== 'running') return undefined;
    const id = stepId(this.conversationId, update.step_index);
    const hooked = this.hooked.get(update.step_index);
    const step = readStep(update, earlier, {
      id,
      directory: this.setup.directory,
      hooked,
      guest: this.setup.account?.guest,
    });
    this.steps.set(update.step_index, step);
    // The model has yet to answer a step that worked. One that fails late does not undo the answer before it.
    if (step.status === 'done') this.last = 'work';
    if (step.status === 'failed') this.stumbled = true;
    // The model goes on after a hook's denial or failure.
    const isRefused = step.status === 'failed' && !/^(tool call denied by|JSON hook ")/.test(step.output ?? '');
    const mayBeDenied = isRefused || (step.status === 'done' && step.output === undefined);
    if (mayBeDenied && !skipsPermissions(this.setup)) {
      this.doubtful.push(step);
      this.doubtTimer ??= setTimeout(() => this.settleDoubts(), denialWithinMs);
    } else if (!earlier || step.status !== 'running') this.emit({ type: 'step', step });
    return step;
  }

  private settleDoubts(denied: Step[] = []): void {
    clearTimeout(this.doubtTimer);
    this.doubtTimer = undefined;
    for (const step of this.doubtful.splice(0))
      this.emit({ type: 'step', step: denied.includes(step) ? { ...step, status: 'failed', judged: true } : step });
  }

  private count(call: NonNullable<StepUpdate['usage']>): void {
    const { input_tokens: input, cache_read_tokens: cacheRead, output_tokens: output } = call;
    const context = input + cacheRead + output;
    const thinking = call.thinking_tokens;
    this.usage = addUsage(this.usage, { input, cacheRead, cacheWrite: 0, output, thinking, context });
    this.emit({ type: 'usage', usage: this.usage });
    this.emit({ type: 'context', tokens: context });
  }
}
