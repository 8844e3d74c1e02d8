import { type ChatStep, type Policy, stepLabel } from '@opencode-agy/chat';
import { AgyError, type Denial, type Step, type Verdict } from '@opencode-agy/engine';
import { byPlanMode, byRule, judge, type Rules } from './judge.ts';
import { planModeEffect } from './plan-mode.ts';

/** Decides about agy's steps as the host decides about those of any other model. */
export function createPolicy(rules: Rules): Policy {
  return {
    allowsAll: rules.permissions === 'allow' && !rules.planMode,
    decide: (step, signal) =>
      decide(step, rules, signal).catch((error) =>
        signal.aborted ? stopped : denied(`it could not be checked: ${error?.message ?? error}`.replace(/\.$/, '')),
      ),
    async objectTo(step) {
      const reason = await objection(step, rules);
      if (!reason) return undefined;
      const what = `Stopped: agy went ahead with ${stepLabel(step)} without asking, and ${reason}`;
      const canUndo = step.action.kind === 'edit' && rules.hostVersion;
      const fix = canUndo ? '/undo restores a file in the project, unless git ignores it.' : undefined;
      return new AgyError({ kind: 'forbidden', what, fix });
    },
  };
}

async function decide(step: ChatStep, rules: Rules, signal: AbortSignal): Promise<Verdict> {
  const judgement = await judge(step, rules);
  if (judgement.effect === 'deny') return denied(judgement.reason, judgement.fix);
  signal.throwIfAborted();
  if (judgement.effect === 'allow') return { allow: true };

  const answer = await judgement.asker.ask(judgement.need, signal, step);
  signal.throwIfAborted();
  if (answer.type === 'allowed') return { allow: true };
  if (answer.type === 'denied') return { ...denied(byRule), ...answer.wording };
  const rejected: Denial = { allow: false, by: 'user', reason: 'you rejected it' };
  return answer.feedback ? { ...rejected, feedback: `The user rejected this, and said: ${answer.feedback}` } : rejected;
}

const stopped: Denial = { allow: false, by: 'user', reason: 'the turn was stopped' };

const denied = (reason: string, fix?: string): Denial => ({
  allow: false,
  by: 'rule',
  reason: fix ? `${reason}. ${fix}` : reason,
  feedback:
    reason === byPlanMode
      ? 'This is plan mode: read and plan, but change nothing.'
      : `This was denied, because ${reason}. Go on without it, or tell the user what you need.`,
});

/**
 * Why a step that has run with no verdict must stop the turn. One that would only have raised a prompt stands,
 * since the user may have allowed it in agy, unless it is an edit or breaks plan mode.
 */
async function objection(step: Step, rules: Rules): Promise<string | undefined> {
  const judgement = await judge(step, rules).catch(() => undefined);
  if (judgement?.effect === 'allow') return undefined;
  if (judgement?.effect === 'deny') return judgement.reason;
  if (rules.planMode && planModeEffect(step, { ...rules, workdir: step.directory }) !== 'allow') return byPlanMode;
  if (step.action.kind !== 'edit') return undefined;
  if (!rules.hostVersion) return 'an edit has to be allowed first';
  return judgement ? 'your OpenCode rules want you to be asked' : "OpenCode's permission rules could not be read";
}
