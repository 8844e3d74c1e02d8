import { type Policy, stepLabel } from '@opencode-agy/chat';
import type { AgyError, Step, Verdict } from '@opencode-agy/engine';
import type { Rules } from './judge.ts';
import { createPolicy } from './policy.ts';

/** The policy, with a notice for each denial. */
export class Gate {
  private readonly policy: Policy;

  constructor(private readonly rules: Rules & { workdir: string; notice(text: string): void }) {
    this.policy = createPolicy(rules);
  }

  async decide(step: Step, signal: AbortSignal, diff?: string): Promise<Verdict> {
    const verdict = await this.policy.decide({ ...step, diff }, signal);
    if (!verdict.allow) this.rules.notice(`Denied ${stepLabel(step)}: ${verdict.reason}.`);
    return verdict;
  }

  async objection(step: Step): Promise<AgyError | undefined> {
    return step.judged ? undefined : this.policy.objectTo(step);
  }
}
