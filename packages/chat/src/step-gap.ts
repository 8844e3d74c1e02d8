import { EventEmitter, once } from 'node:events';
import type { Step } from '@opencode-agy/engine';

/** An edit takes milliseconds, but agy does not report the end of every step. */
const editWithinMs = 1000;

export const mayChangeFiles = ({ action: { kind } }: Step): boolean =>
  kind === 'edit' || kind === 'command' || kind === 'other';

/**
 * Keeps agy from changing files between two of a host's steps. The host's undo compares the files at the start and the
 * end of each step, and would miss such a change.
 */
export class StepGap {
  private readonly events = new EventEmitter<{ closed: []; edited: [] }>().setMaxListeners(0);
  /** The edits that have been let through, and have not ended. */
  private readonly edits = new Set<string>();
  private isOpen = false;

  /** Settles when an allowed step may go ahead. */
  async admit(step: Step): Promise<void> {
    if (!mayChangeFiles(step)) return;
    while (this.isOpen) await once(this.events, 'closed');
    if (step.action.kind === 'edit') this.edits.add(step.id);
  }

  noteStep({ id, status }: Step): void {
    if (status !== 'running' && this.edits.delete(id) && this.edits.size === 0) this.events.emit('edited');
  }

  /** Holds changes back from now on, and settles when the host's step may end. */
  async open(): Promise<void> {
    this.isOpen = true;
    if (this.edits.size === 0) return;
    await once(this.events, 'edited', { signal: AbortSignal.timeout(editWithinMs) }).catch(() => this.edits.clear());
  }

  close(): void {
    this.isOpen = false;
    this.events.emit('closed');
  }
}
