import type { Step } from '../events/events.ts';
import type { Conversation } from '../transport/transport.ts';
import type { Turn } from './turn.ts';

/** agy announces a step and then, at once, asks about it if it is going to. */
const askedWithinMs = 1000;
/** A hook that works can be late only behind the user's own hooks, to each of which agy gives 30 s. */
const hookedWithinMs = 35_000;
/** If this thread was held up, a request that has come meanwhile is read in this time. */
const catchUpMs = 50;

/** Reports the steps that go ahead with no verdict, each once. */
export class Backstop {
  private readonly watched = new Map<string, { step: Step; timer: NodeJS.Timeout }>();
  private readonly reported = new Set<string>();

  constructor(
    private readonly turn: Turn,
    private readonly conversation: Pick<Conversation, 'hook'>,
  ) {}

  /** Takes a step that has no verdict, when it starts and when it ends. */
  watch(step: Step): void {
    this.forget(step.id);
    if (step.status !== 'running') return hasRun(step) ? this.report(step) : undefined;
    const waitMs = this.conversation.hook?.isWorking ? hookedWithinMs : askedWithinMs;
    const catchUp = (): void => {
      watched.timer = setTimeout(() => this.report(step), catchUpMs).unref();
    };
    const watched = { step, timer: setTimeout(catchUp, waitMs).unref() };
    this.watched.set(step.id, watched);
  }

  forget(id: string): void {
    clearTimeout(this.watched.get(id)?.timer);
    this.watched.delete(id);
  }

  reportAll(): void {
    for (const { step } of this.watched.values()) this.report(step);
  }

  close(): void {
    for (const id of this.watched.keys()) this.forget(id);
  }

  private report(step: Step): void {
    this.forget(step.id);
    if (this.reported.has(step.id)) return;
    this.reported.add(step.id);
    this.turn.emit({ type: 'unjudged', step });
  }
}

/** A command that fails has still run, unless it was somebody's hook that failed it. */
const hasRun = ({ status, action, output = '' }: Step): boolean =>
  status === 'done' || (action.kind === 'command' && !/^(tool call denied by|JSON hook ")/.test(output));
