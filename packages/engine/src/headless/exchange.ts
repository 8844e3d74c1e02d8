import type { AgyError } from '../errors/agy-error.ts';
import type { Verdict } from '../events/events.ts';
import type { HookCall } from '../hook/listeners.ts';
import type { Setup, WireEvent } from '../transport/transport.ts';
import { StepReader } from './step-reader.ts';
import type { Result } from './wire.ts';

/** Without a result or an error, agy has fallen `quiet` after speaking by itself, or a new message has `taken-over`. */
export type Ending = Result | AgyError | 'quiet' | 'taken-over';

/** One stretch of agy's work: the reply to a message, or what it does by itself between two. */
export class Exchange {
  readonly reader: StepReader;
  /** agy has shown that it has the message. */
  isHeard = false;
  private onEnd = (_ending: Ending): void => {};
  readonly ended = new Promise<Ending>((resolve) => (this.onEnd = resolve));
  private readonly over = new AbortController();
  private readonly unread: WireEvent[] = [];
  private listener?: (event: WireEvent) => void;

  constructor(
    conversationId: string,
    setup: Setup,
    readonly isPrompted: boolean,
  ) {
    this.reader = new StepReader(conversationId, setup, (event) => this.emit(event));
  }

  get isOver(): boolean {
    return this.over.signal.aborted;
  }

  /** Events wait until there is a listener. */
  listen(listener: (event: WireEvent) => void): void {
    this.listener = listener;
    for (const event of this.unread.splice(0)) listener(event);
  }

  emit(event: WireEvent): void {
    if (this.listener) this.listener(event);
    else this.unread.push(event);
  }

  noteHeard(): void {
    if (!this.isHeard) this.emit({ type: 'heard' });
    this.isHeard = true;
  }

  /** Undefined if the exchange or the hook ends first. */
  async ask(call: HookCall): Promise<Verdict | undefined> {
    const step = this.reader.noteHookCall(call);
    const unanswered = new AbortController();
    const giveUp = (): void => unanswered.abort();
    const causes = [this.over.signal, call.signal];
    for (const cause of causes) cause.addEventListener('abort', giveUp);
    const verdict = await new Promise<Verdict | undefined>((respond) => {
      const { signal } = unanswered;
      signal.addEventListener('abort', () => respond(undefined));
      this.emit({ type: 'permission', at: 'hook', step, subagentId: call.subagent?.id, respond, signal });
    });
    for (const cause of causes) cause.removeEventListener('abort', giveUp);
    return verdict;
  }

  end(ending: Ending): void {
    this.onEnd(ending);
    this.over.abort();
  }
}
