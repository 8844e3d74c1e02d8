import type { Options } from '@opencode-agy/chat';
import { stepLabel } from '@opencode-agy/chat';
import { AgyError, type Step, type Verdict } from '@opencode-agy/engine';
import type { Answer, Asker, Need } from '../host.ts';
import { needsOf, type Place } from './needs.ts';

interface Policy extends Place {
  permissions: Options['permissions'];
  planMode: boolean;
  asker?: Asker;
  notice(text: string): void;
}

/** Decides what agy asks for, and checks what it does without asking. */
export class Gate {
  constructor(private readonly policy: Policy) {}

  /** Never throws: whatever goes wrong is a denial. */
  async decide(step: Step, signal: AbortSignal, diff?: string): Promise<Verdict> {
    const { permissions, planMode, asker } = this.policy;
    if (planMode && !isHarmless(step))
      return this.deny(
        step,
        'plan mode is read-only',
        'This is plan mode: read and plan, but change nothing and run no commands.',
      );
    if (permissions === 'allow') return { allow: true };
    if (permissions === 'deny') return this.deny(step, 'the option "permissions" is "deny"');
    if (!asker) {
      const fix = this.policy.hostVersion
        ? 'Add this package to "plugin" in your OpenCode config'
        : 'Set the option "permissions" to "allow" to grant such requests';
      return this.deny(step, `there is nobody to ask. ${fix}`);
    }
    try {
      const answer = await askAll(asker, needsOf(step, this.policy, diff), signal);
      if (answer.type === 'allowed' && !signal.aborted) return { allow: true };
      if (answer.type === 'denied') return this.deny(step, 'an OpenCode permission rule forbids it');
      if (answer.type === 'rejected' && answer.feedback)
        return {
          allow: false,
          by: 'user',
          reason: 'you rejected it',
          feedback: `The user rejected it, and said: ${answer.feedback}`,
        };
      this.policy.notice(
        `${this.label(step)} was ${signal.aborted ? 'denied, because the turn was stopped' : 'rejected, so the turn ends here'}.`,
      );
      return { allow: false, by: 'user', reason: 'you rejected it' };
    } catch (error) {
      return this.deny(step, `OpenCode could not be asked: ${error instanceof Error ? error.message : error}`);
    }
  }

  /**
   * The reason to stop the turn over a step that agy did not ask about. One that is still running may yet ask, so
   * only a rule that forbids it counts then.
   */
  async objection(step: Step): Promise<AgyError | undefined> {
    const reason = step.judged || step.internal ? undefined : await this.whyNot(step);
    if (!reason) return undefined;
    const isRead = step.action.kind === 'read' || step.action.kind === 'search';
    const fix = isRead
      ? 'agy never asks before it reads: to keep it out, add a read_file(<path>) rule to "permissions.deny"'
      : 'To make agy ask, remove what allows this from "permissions.allow", or add it to "permissions.ask",';
    const undo = step.action.kind === 'edit' ? ' /undo restores the file, unless git ignores it.' : '';
    const message = `Stopped: agy went ahead with ${this.label(step)} without asking, and ${reason}.${undo} ${fix} in agy's settings.json (~/.gemini/antigravity-cli).`;
    return new AgyError({ kind: 'forbidden', message });
  }

  private async whyNot(step: Step): Promise<string | undefined> {
    const { permissions, planMode, asker } = this.policy;
    const { kind } = step.action;
    // agy's own bookkeeping, such as its task list, is nothing that a rule speaks of.
    if (kind === 'other' && !/^(call_)?mcp_/.test(step.name)) return undefined;
    if (planMode && kind === 'edit') return 'plan mode is read-only';
    if (permissions === 'deny' && kind !== 'read' && kind !== 'search') return 'the option "permissions" is "deny"';
    if (permissions === 'allow' || !asker) return undefined;
    const effects = await Promise.all(needsOf(step, this.policy).map((need) => asker.judge(need))).catch(
      () => undefined,
    );
    if (effects?.includes('deny')) return 'an OpenCode permission rule forbids it';
    if (kind !== 'edit' || step.status === 'running') return undefined;
    if (!effects) return "OpenCode's permission rules could not be read";
    return effects.includes('ask') ? 'your OpenCode rules want you to be asked' : undefined;
  }

  private deny(step: Step, reason: string, feedback = "The user's settings forbid it."): Verdict {
    this.policy.notice(`Denied ${this.label(step)}: ${reason}.`);
    return { allow: false, by: 'rule', reason, feedback };
  }

  private label(step: Step): string {
    return stepLabel(step);
  }
}

const isHarmless = ({ action }: Step): boolean => ['read', 'search', 'fetch'].includes(action.kind);

/** Nobody is asked about one part of a request when a rule denies another. */
async function askAll(asker: Asker, needs: Need[], signal: AbortSignal): Promise<Answer> {
  const effects = await Promise.all(needs.map((need) => asker.judge(need)));
  if (effects.includes('deny')) return { type: 'denied' };
  for (const [place, need] of needs.entries()) {
    if (need.denyOnly || effects[place] === 'allow') continue;
    const answer: Answer = signal.aborted ? { type: 'rejected' } : await asker.ask(need, signal);
    if (answer.type !== 'allowed') return answer;
  }
  return { type: 'allowed' };
}
