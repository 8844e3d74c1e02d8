import { type ChatStep, type Options, type Policy, stepLabel } from '@opencode-agy/chat';
import { AgyError, type Denial, type Step, type Verdict } from '@opencode-agy/engine';
import type { Answer, Asker, Need } from '../host.ts';
import { needsOf, type Place } from './needs.ts';

export interface PolicySettings extends Omit<Place, 'workdir'> {
  permissions: Options['permissions'];
  planMode: boolean;
  /** Undefined without a host. */
  asker?: Asker;
}

/** Judges agy's steps by the host's permission rules. */
export function createPolicy(settings: PolicySettings): Policy {
  return {
    allowsAll: settings.permissions === 'allow' && !settings.planMode,
    decide: (step, signal) =>
      decide(step, settings, signal).catch((error) =>
        deny(`OpenCode could not be asked: ${error instanceof Error ? error.message : error}`),
      ),
    async objectTo(step) {
      const reason = await whyNot(step, settings);
      const message = `Stopped: agy went ahead with ${stepLabel(step)} without asking, and ${reason}.`;
      return reason ? new AgyError({ kind: 'forbidden', message }) : undefined;
    },
  };
}

async function decide(step: ChatStep, settings: PolicySettings, signal: AbortSignal): Promise<Verdict> {
  const { permissions, planMode, asker } = settings;
  const isRead = step.action.kind === 'read' || step.action.kind === 'search';
  if (step.internal) return { allow: true };
  if (planMode && step.action.kind === 'edit') return deny('plan mode is read-only');
  if (permissions === 'allow' || (isRead && !asker)) return { allow: true };
  if (permissions === 'deny' && !isRead) return deny('the option "permissions" is "deny"');
  if (!asker) return deny('there is nobody to ask');
  const answer = await askAll(asker, needsOf(step, { ...settings, workdir: step.directory }, step.diff), signal);
  if (answer.type === 'allowed' && !signal.aborted) return { allow: true };
  if (answer.type === 'denied') return deny('an OpenCode permission rule forbids it');
  const said = answer.type === 'rejected' && answer.feedback;
  return { allow: false, by: 'user', reason: 'you rejected it', feedback: said ? `The user said: ${said}` : undefined };
}

async function whyNot(step: Step, settings: PolicySettings): Promise<string | undefined> {
  const { permissions, planMode, asker } = settings;
  if (step.internal) return undefined;
  if (planMode && step.action.kind === 'edit') return 'plan mode is read-only';
  if (permissions === 'allow' || !asker) return undefined;
  const needs = needsOf(step, { ...settings, workdir: step.directory });
  const effects = await Promise.all(needs.map((need) => asker.judge(need))).catch(() => undefined);
  return effects?.includes('deny') ? 'an OpenCode permission rule forbids it' : undefined;
}

const deny = (reason: string): Denial => ({
  allow: false,
  by: 'rule',
  reason,
  feedback: "The user's settings forbid it.",
});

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
