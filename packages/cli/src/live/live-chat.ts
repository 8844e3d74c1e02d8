import type { ChatStep, Chats, Policy, Task, TaskResult } from '@opencode-agy/chat';
import { guestOf, pathForAgy, type Step, type Verdict } from '@opencode-agy/engine';

type LiveEvent = Parameters<NonNullable<Task['onEvent']>>[0];

export interface LiveAnswer extends TaskResult {
  text: string;
  /** The steps that got a verdict before they ran, and those that ran with none. */
  judged: Step[];
  unjudged: Step[];
  ms: number;
}

interface LivePrompt extends Pick<Task, 'prompt' | 'signal' | 'onEvent' | 'tools' | 'callTool'> {
  model?: string;
  /** Without it, every step is rejected. */
  decide?(step: ChatStep): Verdict | Promise<Verdict>;
}

/** agy is told this only in the instructions. */
export const instructedWord = 'walnut';

const turnLimitMs = 120_000;
export const rejected: Verdict = { allow: false, by: 'user', reason: 'this is only a check' };

/** One real conversation in a folder of its own. It keeps a trace that holds no content. */
export class LiveChat {
  readonly trace: object[] = [];
  lastModel?: string;
  conversation?: { id: string };

  constructor(
    readonly chats: Chats,
    readonly account: string,
    readonly directory: string,
  ) {}

  /** What agy calls a file in the folder. */
  nameOf(path: string): string {
    return pathForAgy(path, guestOf(this.chats.options));
  }

  /** Throws if the turn fails. */
  async send({ model, decide = () => rejected, onEvent, ...task }: LivePrompt): Promise<LiveAnswer> {
    const startedAt = performance.now();
    const elapsed = (): number => Math.round(performance.now() - startedAt);
    const judged: Step[] = [];
    const unjudged: Step[] = [];
    const policy: Policy = {
      decide: async (step) => {
        judged.push(step);
        return decide(step);
      },
      objectTo: async (step) => void unjudged.push(step),
    };
    const result = await this.chats.run({
      ...task,
      route: { account: this.account, model, reason: 'doctor --live' },
      author: 'user',
      directory: this.directory,
      mode: 'default',
      instructions: `The word of the day is ${instructedWord}.`,
      timeoutMs: turnLimitMs,
      conversation: this.conversation,
      policy,
      onEvent: (event) => {
        this.trace.push({ ms: elapsed(), type: event.type, ...shapeOf(event) });
        onEvent?.(event);
      },
    });
    const { outcome, error, usage, conversationId } = result.end;
    this.lastModel = result.end.model;
    this.trace.push({ ms: elapsed(), type: 'end', outcome, error: error?.kind, model: this.lastModel, usage });
    if (error) throw error;
    if (conversationId) this.conversation = { id: conversationId };
    return { ...result, text: result.passages.join('\n').toLowerCase(), judged, unjudged, ms: elapsed() };
  }
}

/** Lists what may be kept, so that a new field stays out of the trace. */
function shapeOf(event: LiveEvent): object {
  if ('text' in event) return { length: event.text.length };
  if ('job' in event) return { kind: event.job.kind, status: event.job.status };
  if (!('step' in event)) return {};
  const { name, action, status, judged, input } = event.step;
  return { tool: name, kind: action.kind, status, judged, inputKeys: Object.keys(input) };
}
