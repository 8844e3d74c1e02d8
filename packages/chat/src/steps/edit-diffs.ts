import type { Step } from '@opencode-agy/engine';
import { doneEditDiff, editDiff, readSmallFile } from './diff.ts';

/** Gives the edits of one turn their diffs, for which it keeps each file as it was when its step began. */
export class EditDiffs {
  private readonly before = new Map<string, string | undefined>();

  /** For a step's start and end. Only an edit that is done has a diff. */
  track(step: Step): Step & { diff?: string } {
    if (step.action.kind !== 'edit' || step.internal) return step;
    if (step.status === 'running') {
      this.fileBefore(step.id, step.action.path);
      return step;
    }
    // An earlier turn may have judged it, and then this one has not seen the file as it was.
    const isSeenBefore = step.judged && this.before.has(step.id);
    const seen = this.fileBefore(step.id, step.action.path);
    this.before.delete(step.id);
    // A subagent's transcript does not always mark an edit that has failed, but then the file is as it was.
    if (step.subagent && isSeenBefore && seen !== undefined && seen === readSmallFile(step.action.path))
      return { ...step, status: 'failed' };
    return step.status === 'done' ? { ...step, diff: doneEditDiff(step.action, seen, isSeenBefore) } : step;
  }

  proposed(step: Step): Step & { diff?: string } {
    const { id, action } = step;
    return action.kind === 'edit' ? { ...step, diff: editDiff(action, this.fileBefore(id, action.path)) } : step;
  }

  private fileBefore(id: string, path: string): string | undefined {
    if (!this.before.has(id)) this.before.set(id, readSmallFile(path));
    return this.before.get(id);
  }
}
