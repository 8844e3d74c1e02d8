import prettyMs from 'pretty-ms';
import type { Engine } from '../engine.ts';
import { AgyError } from '../errors/agy-error.ts';
import { addUsage, type Content, type PermissionRequest, type Step, type Verdict } from '../events/events.ts';
import { afterCut, afterDenial } from '../events/follow-ups.ts';
import type { Conversation, Reply, WireEvent } from '../transport/transport.ts';
import type { Job } from './attempt.ts';
import type { Delivery } from './request.ts';
import type { Turn } from './turn.ts';
import { Watchdog } from './watchdog.ts';

interface Context {
  engine: Engine;
  job: Job;
  turn: Turn;
  conversation: Conversation;
  /** Composes the turn's message, or a later one, and hands it to `send`. */
  deliver<T>(send: (content: Content[]) => T, later?: Delivery): T;
  onAction(): void;
}

const maxFollowUps = 3;

/** Sends the message, and then what it takes to keep agy going, until the turn is really over. */
export async function converse(context: Context): Promise<'done' | 'cancelled'> {
  const { turn, job } = context;
  let exchange = new Exchange(context);
  let reply = await context.deliver((content) => exchange.prompt(content));
  let said = false;
  for (let cuts = 0, denials = 0; reply.stop !== 'cancelled' && !turn.signal.aborted; ) {
    said ||= exchange.said;
    const { denial } = exchange;
    const followUp =
      (reply.stop === 'cut' && cuts++ < maxFollowUps && afterCut) ||
      (denial?.feedback && denials++ < maxFollowUps && afterDenial(denial.feedback)) ||
      (await job.relay?.calls?.undelivered());
    if (turn.signal.aborted) break;
    if (!followUp) {
      if (reply.stop === 'cut')
        turn.emit({ type: 'notice', text: "agy's answer is still cut at the output limit. Ask it to go on." });
      else if (denial?.feedback)
        turn.emit({ type: 'notice', text: 'agy was denied four times, so the turn ends here.' });
      else if (!said && !denial && !job.command) concludeSilence(turn, exchange.worked);
      return 'done';
    }
    exchange = new Exchange(context);
    reply = await exchange.prompt(followUp);
  }
  return 'cancelled';
}

function concludeSilence(turn: Turn, worked: boolean): void {
  if (worked) turn.emit({ type: 'notice', text: 'agy ended the turn after its last step, without an answer.' });
  else
    throw new AgyError({ kind: 'failed', message: 'agy ended the turn with no answer and no error. Ask it to go on.' });
}

/** One prompt and its reply. */
class Exchange {
  said = false;
  worked = false;
  /** The last denial, unless agy has answered since. */
  denial?: { feedback?: string };
  private watchdog?: Watchdog;

  constructor(private readonly context: Context) {}

  async prompt(content: Content[]): Promise<Reply> {
    const { engine, turn, conversation, deliver } = this.context;
    const cancel = (): void => conversation.cancel();
    turn.signal.addEventListener('abort', cancel);
    let mayHaveLostMessage = false;
    const steer = (delivery: Delivery): void => {
      deliver((more) => conversation.steer?.(more), delivery);
      mayHaveLostMessage = true;
    };
    turn.steer = conversation.steer && steer;
    try {
      const replied = conversation.prompt(content, (event) => this.receive(event));
      const reply = await Promise.race([replied, this.stall(engine.config.idleTimeoutMs)]);
      turn.result.usage = addUsage(turn.result.usage, reply.usage);
      mayHaveLostMessage &&= reply.stop === 'cancelled' || this.denial !== undefined;
      return reply;
    } finally {
      // agy hears a steering message at its next step, and may never have got there. A new stamp causes a re-seed.
      if (mayHaveLostMessage) engine.conversations.stamp(conversation.id);
      turn.steer = undefined;
      turn.signal.removeEventListener('abort', cancel);
      this.watchdog?.stop();
    }
  }

  private stall(limitMs: number): Promise<never> {
    const { turn, conversation } = this.context;
    return new Promise((_, reject) => {
      this.watchdog = new Watchdog({
        limitMs,
        isPaused: () => turn.runsStep || turn.isWaiting,
        onSilence: (ms) => turn.emit({ type: 'progress', text: `… still waiting for agy (${prettyMs(ms)})` }),
        onStall: () => {
          const message = `agy was silent for ${prettyMs(limitMs)}. Ask it to go on, or raise the option "idleTimeoutMs".`;
          reject(new AgyError({ kind: 'timeout', message }));
          conversation.cancel();
        },
      });
    });
  }

  private receive(event: WireEvent): void {
    const { engine, turn, conversation, job, onAction } = this.context;
    this.watchdog?.feed();
    const relayError = job.relay?.watch(event);
    if (relayError) return turn.cancel(relayError);
    switch (event.type) {
      case 'alive':
        if (event.contextLimit && conversation.model)
          engine.catalog.noteContextSize(conversation.model.id, event.contextLimit);
        return;
      case 'text':
        if (event.text.trim()) {
          this.said = true;
          this.denial = undefined;
          onAction();
        }
        return turn.emit(event);
      case 'step':
        this.worked = true;
        onAction();
        if (!job.relay?.owns(event.step)) turn.emit({ type: 'step', step: this.marked(event.step) });
        return;
      case 'permission':
        return this.forwardPermission(event);
      case 'question':
        return turn.ask(event);
      default:
        turn.emit(event);
    }
  }

  private forwardPermission(request: PermissionRequest): void {
    const step = this.marked(request.step);
    this.context.turn.markAsked(step);
    if (step.internal || this.context.job.relay?.owns(step)) return request.respond({ allow: true });
    this.context.turn.ask({
      ...request,
      step,
      respond: (verdict: Verdict) => {
        if (!verdict.allow) this.denial = verdict;
        request.respond(verdict);
      },
    });
  }

  private marked(step: Step): Step {
    const { engine, job, conversation } = this.context;
    return engine.conversations.isInternal(job.account, conversation.id, step.action)
      ? { ...step, internal: true }
      : step;
  }
}
