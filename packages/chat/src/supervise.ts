import type {
  AgyError,
  Artifact,
  Denial,
  PermissionRequest,
  QuestionRequest,
  Step,
  ToolRequest,
  Turn,
  TurnEnd,
  TurnEvent,
} from '@opencode-agy/engine';
import type { Policy } from './policy.ts';
import type { Client, WorkEvent } from './request.ts';
import type { StepGap } from './step-gap.ts';
import { EditDiffs } from './steps/edit-diffs.ts';
import { stepLabel } from './steps/label.ts';

/** Read afresh for each event, since a later request of the same turn can bring other rules. */
export interface Supervisor {
  readonly policy: Policy;
  readonly client?: Client;
  readonly gap?: StepGap;
  emit(event: WorkEvent): void;
  showArtifact(artifact: Artifact): void;
  callTool?(request: ToolRequest): void;
}

/** Sees an engine turn to its end, and answers all that agy asks, whether or not anybody reads along. */
export async function supervise(turn: Turn, supervisor: Supervisor): Promise<TurnEnd> {
  const diffs = new EditDiffs();
  const objections: Promise<AgyError | undefined>[] = [];
  turn.listen((event: TurnEvent) => {
    switch (event.type) {
      case 'step':
        supervisor.gap?.noteStep(event.step);
        return supervisor.emit({ type: 'step', step: diffs.track(event.step) });
      case 'permission':
        return void decide({ ...event, step: diffs.proposed(event.step) }, supervisor);
      case 'unjudged':
        return void objections.push(review(event.step, turn, supervisor.policy));
      case 'question':
        return void ask(event, supervisor);
      case 'tool':
        return supervisor.callTool?.(event);
      case 'artifact':
        return supervisor.showArtifact(event.artifact);
      case 'end':
        return;
      default:
        supervisor.emit(event);
    }
  });
  const end = await turn.ended;
  // agy may have finished before the policy has looked at its last step.
  const error = (await Promise.all(objections)).find(Boolean);
  return error ? { ...end, outcome: 'failed', error } : end;
}

async function decide({ step, signal, respond }: PermissionRequest, supervisor: Supervisor): Promise<void> {
  supervisor.emit({ type: 'judging', step });
  const verdict = await supervisor.policy.decide(step, signal);
  const text = !verdict.allow && !signal.aborted && denialNotice(step, verdict);
  if (text) supervisor.emit({ type: 'notice', text, denied: step });
  if (verdict.allow) await supervisor.gap?.admit(step);
  respond(verdict);
}

/** Somebody who has just typed their feedback needs no word of it. */
function denialNotice(step: Step, { by, reason, feedback }: Denial): string | undefined {
  if (by === 'rule') return `Denied ${stepLabel(step)}: ${reason}.`;
  return feedback ? undefined : `${stepLabel(step)} was rejected, so the turn ends here.`;
}

async function review(step: Step, turn: Turn, policy: Policy): Promise<AgyError | undefined> {
  const objection = await policy.objectTo(step);
  if (objection) turn.cancel(objection);
  return objection;
}

async function ask({ questions, signal, respond }: QuestionRequest, supervisor: Supervisor): Promise<void> {
  let reason = 'there is nobody to ask';
  const answers = await supervisor.client?.ask?.(questions).catch((error) => {
    reason = `asking failed (${error?.message ?? error})`;
    return undefined;
  });
  const text = `agy had a question, and ${reason}: ${questions.map((question) => question.text).join(' ')}`;
  if (!answers && !signal.aborted) supervisor.emit({ type: 'notice', text });
  respond(answers);
}

/** agy's own answer only links to the file. */
export const artifactText = ({ name, text }: Artifact): string => `**${name}**\n\n${text.trim()}`;
