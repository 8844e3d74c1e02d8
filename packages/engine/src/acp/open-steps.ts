import type { Step } from '../events/events.ts';
import type { Guest } from '../wsl/guest.ts';
import { readStep } from './read-step.ts';
import type { ToolCall } from './wire.ts';

interface OpenStep {
  step: Step;
  /** In epoch milliseconds. */
  startedAt: number;
  /** agy has yet to start it, or has been told not to. */
  isHeld: boolean;
  wasRejected?: boolean;
}

interface Change {
  step: Step;
  isNew: boolean;
  wasRejected?: boolean;
  /** A command has ended later than agy waits for one. */
  overran: boolean;
}

/** agy announces a step before it runs the hook, but the two come by different pipes. */
const announcedWithinMs = 300;

/** The steps of one session that have not ended. */
export class OpenSteps {
  private readonly open = new Map<string, OpenStep>();
  private readonly cancelled = new Set<string>();
  private readonly awaited = new Map<string, () => void>();

  constructor(
    private readonly directory: string,
    private readonly guest?: Guest,
  ) {}

  list(): Step[] {
    return [...this.open.values()].map(({ step }) => step);
  }

  started(): OpenStep[] {
    return [...this.open.values()].filter(({ isHeld, wasRejected }) => !isHeld && !wasRejected);
  }

  /** Undefined for the last word on a step that we have cancelled. */
  read(call: ToolCall): Change | undefined {
    const id = call.toolCallId;
    if (this.cancelled.has(id)) return undefined;
    const earlier = this.open.get(id);
    const step = readStep(call, earlier?.step, this.directory, this.guest);
    const { startedAt = Date.now(), wasRejected } = earlier ?? {};
    const isOpen = step.status === 'running';
    if (isOpen) this.open.set(id, { step, startedAt, wasRejected, isHeld: call.status === 'pending' });
    else this.open.delete(id);
    this.awaited.get(id)?.();
    const overran = !isOpen && Date.now() - startedAt > Number(step.input.WaitMsBeforeAsync);
    return { step, isNew: !earlier, wasRejected, overran };
  }

  /** Settles when agy has announced the step, so that it is shown after the text before it. */
  announced(id: string): Promise<void> | undefined {
    if (this.open.has(id)) return undefined;
    return new Promise((resolve) => {
      const done = (): void => {
        clearTimeout(timer);
        this.awaited.delete(id);
        resolve();
      };
      const timer = setTimeout(done, announcedWithinMs);
      this.awaited.set(id, done);
    });
  }

  isCancelled(id: string): boolean {
    return this.cancelled.has(id);
  }

  reject(id: string): void {
    const open = this.open.get(id);
    if (open) open.wasRejected = true;
  }

  /** Forgets the others. agy does not report the end of every step. */
  keep(which: (step: Step) => boolean): void {
    for (const { step } of this.open.values()) if (!which(step)) this.open.delete(step.id);
  }

  cancelAll(): void {
    this.cancelled.clear();
    for (const id of this.open.keys()) this.cancelled.add(id);
    this.open.clear();
  }
}
