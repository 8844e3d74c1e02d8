import type { AgyError, Step, Verdict } from '@opencode-agy/engine';

/** A step, with an edit's change as a unified diff. */
export interface ChatStep extends Step {
  diff?: string;
  /** Lines for a prompt to show below a command. */
  remarks?: string[];
}

/** Who decides about agy's steps. Neither method may throw. */
export interface Policy {
  /** Called once for a step, before it runs. It may take as long as a person does, until `signal` fires. */
  decide(step: ChatStep, signal: AbortSignal): Promise<Verdict>;
  /** The reason to stop the turn over a step that went ahead with no verdict. */
  objectTo(step: Step): Promise<AgyError | undefined>;
  /** No step is ever denied, so an agy that cannot ask may be told not to. */
  readonly allowsAll?: boolean;
}
