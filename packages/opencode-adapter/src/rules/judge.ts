import type { ChatStep, Options } from '@opencode-agy/chat';
import type { Step } from '@opencode-agy/engine';
import type { Answer, Asker, Effect, Need } from '../host.ts';
import { needsOf } from './needs.ts';
import type { Project } from './paths.ts';
import { planModeEffect } from './plan-mode.ts';

/** A host's `Asker`, or one that wants to see the whole step. */
export interface StepAsker extends Pick<Asker, 'judge'> {
  ask(need: Need, signal: AbortSignal, step: ChatStep): Promise<Answer>;
}

export interface Rules extends Project {
  permissions: Options['permissions'];
  planMode: boolean;
  /** Undefined when there is nobody to ask. */
  asker?: StepAsker;
}

export type Judgement = { effect: 'allow' } | { effect: 'ask'; need: Need; asker: StepAsker } | Refusal;

interface Refusal {
  effect: 'deny';
  /** It completes "Denied <step>: ". */
  reason: string;
  /** What the user can do about it, with no full stop. */
  fix?: string;
}

export const byRule = 'an OpenCode permission rule forbids it';
export const byPlanMode = 'plan mode is read-only';
const byOption = 'the option "permissions" is "deny"';

const allow: Judgement = { effect: 'allow' };
const deny = (reason: string): Judgement => ({ effect: 'deny', reason });

/** What the options, plan mode and the host's rules say of a step, without a prompt. Throws if the host cannot tell. */
export async function judge(step: ChatStep, rules: Rules): Promise<Judgement> {
  const { permissions, planMode, asker } = rules;
  const { action } = step;
  if (step.internal || action.kind === 'bookkeeping') return allow;

  const place = { ...rules, workdir: step.directory };
  const inPlanMode = planMode ? planModeEffect(step, place) : 'allow';
  if (inPlanMode === 'deny' || (inPlanMode === 'ask' && !asker)) return deny(byPlanMode);
  if (permissions === 'allow' && inPlanMode === 'allow') return allow;

  const needs = needsOf(step, place, step.diff);
  if (permissions === 'deny' && !needs.every(isPlainRead)) return deny(byOption);
  if (!asker) return needs.every(isPlainRead) || staysWithinAgy(step, needs) ? allow : nobodyToAsk(rules);

  // Nobody is asked about one part of a step when a rule denies another.
  const effects = await Promise.all(needs.map((need) => effectOf(need, asker)));
  if (effects.includes('deny')) return deny(byRule);
  const open = needs.filter((need, index) => need.alwaysAsks || (effects[index] === 'ask' && !need.neverAsks));
  const need = inPlanMode === 'ask' ? needs[0] : open[0];
  if (!need) return allow;
  if (permissions === 'deny') return deny(byOption);
  if (inPlanMode === 'ask') return { effect: 'ask', asker, need: { ...need, always: [], alwaysAsks: true } };
  // One prompt stands for every open need, so an "always" that comes in meanwhile for the first must not answer it.
  return { effect: 'ask', asker, need: open.length > 1 ? { ...need, alwaysAsks: true } : need };
}

async function effectOf(need: Need, asker: StepAsker): Promise<Effect> {
  const effect = await asker.judge(need);
  if (effect === 'allow' || !need.onlyIfNamed) return effect;
  return effect === (await asker.judge({ ...need, permission: 'a name that no rule has' })) ? 'allow' : effect;
}

/** A look at the project or an added folder that both hosts allow by default. */
export const isPlainRead = ({ permission, patterns, neverAsks }: Need): boolean =>
  neverAsks === true ||
  ['glob', 'grep', 'skill'].includes(permission) ||
  (permission === 'read' && !patterns.some((name) => /\.env($|\.)/i.test(name) && !/\.env\.example$/i.test(name)));

/** These touch nothing on this machine, and the steps that follow from them are judged in their turn. */
const staysWithinAgy = ({ action }: Step, needs: Need[]): boolean =>
  ['web-search', 'subagent', 'timer'].includes(action.kind) && needs.length === 1;

const nobodyToAsk = ({ hostVersion }: Rules): Refusal => ({
  effect: 'deny',
  reason: 'there is nobody to ask',
  fix: hostVersion
    ? 'Add this package to "plugin" in your OpenCode config'
    : 'Decide about such steps with the option "onPermission", or set "permissions" to "allow"',
});
