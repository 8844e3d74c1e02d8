import type { Engine, Step, TurnEnd, TurnEvent } from '@opencode-agy/engine';

export interface Outcome {
  end: TurnEnd;
  text: string;
  /** The steps that agy asked about, and those that it finished. */
  asked: Step[];
  done: Step[];
  ms: number;
}

interface SendOptions {
  model?: string;
  stopAtFirstText?: boolean;
}

const turnLimitMs = 120_000;

/** One real conversation in which every request is denied. It keeps a trace that holds no content. */
export class LiveChat {
  readonly trace: { check: string; events: object[] }[] = [];
  private conversationId?: string;

  constructor(
    readonly engine: Engine,
    readonly account: string,
    private readonly directory: string,
  ) {}

  /** Throws if the turn fails. */
  async send(check: string, prompt: string, { model, stopAtFirstText }: SendOptions = {}): Promise<Outcome> {
    const startedAt = performance.now();
    const elapsed = (): number => Math.round(performance.now() - startedAt);
    const resume = this.conversationId ? { id: this.conversationId, required: true } : undefined;
    const turn = this.engine.start({
      route: { account: this.account, model, reason: 'doctor --live' },
      lane: 'interactive',
      directory: this.directory,
      mode: 'default',
      timeoutMs: turnLimitMs,
      plan: () => ({ resume, compose: () => [{ type: 'text', text: prompt }] }),
    });
    const seen: Omit<Outcome, 'end' | 'ms'> = { text: '', asked: [], done: [] };
    const events: object[] = [];
    this.trace.push({ check, events });
    for await (const event of turn) {
      events.push({ ms: elapsed(), type: event.type, ...shapeOf(event) });
      if (event.type === 'text') seen.text += event.text;
      if (event.type === 'text' && stopAtFirstText) turn.cancel();
      if (event.type === 'step' && event.step.status === 'done' && !event.step.internal) seen.done.push(event.step);
      if (event.type === 'question') event.respond(undefined);
      if (event.type === 'permission') {
        seen.asked.push(event.step);
        event.respond({ allow: false, by: 'user', reason: 'this is only a check' });
      }
    }
    const end = await turn.ended;
    if (end.error) throw end.error;
    this.conversationId = end.conversationId;
    return { ...seen, end, ms: elapsed() };
  }
}

/** Lists what may be kept, so that a new field stays out of the trace. */
function shapeOf(event: TurnEvent): object {
  if ('text' in event) return { length: event.text.length };
  if ('step' in event) {
    const { name, action, status, judged, input } = event.step;
    return { tool: name, kind: action.kind, status, judged, inputKeys: Object.keys(input) };
  }
  if (event.type !== 'end') return {};
  return { outcome: event.outcome, error: event.error?.kind, model: event.model, usage: event.usage };
}
