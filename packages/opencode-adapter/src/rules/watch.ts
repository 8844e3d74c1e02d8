import type { AgyError, PermissionRequest, Step, Turn } from '@opencode-agy/engine';
import type { Gate } from './gate.ts';

/** agy announces a step and then, at once, asks about it if it is going to. */
const askWithinMs = 1000;

/** Puts a turn's steps through the gate: the ones that agy asks about, and the ones that it does not. */
export class Watch {
  /** Why the turn has failed, even if agy had already finished it. */
  objection?: AgyError;
  private readonly undecided = new Map<string, NodeJS.Timeout>();

  constructor(private readonly turn: Turn) {}

  async permission(gate: Gate, { step, signal, respond }: PermissionRequest, diff?: string): Promise<void> {
    this.settle(step);
    respond(await gate.decide(step, signal, diff));
  }

  async step(gate: Gate, step: Step): Promise<void> {
    this.settle(step);
    if (step.status === 'running')
      this.undecided.set(
        step.id,
        setTimeout(() => this.check(gate, step), askWithinMs),
      );
    // A command that fails has still run.
    else if (step.status === 'done' || step.action.kind === 'command') await this.check(gate, step);
  }

  private async check(gate: Gate, step: Step): Promise<void> {
    const objection = await gate.objection(step);
    this.objection ??= objection;
    if (objection) this.turn.cancel(objection);
  }

  private settle(step: Step): void {
    clearTimeout(this.undecided.get(step.id));
    this.undecided.delete(step.id);
  }
}
