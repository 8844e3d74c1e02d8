// agy's three ways of asking: its permission requests, its questions, and the hook.
import type { Verdict } from '../events/events.ts';
import type { HookAnswer, HookCall } from '../hook/listeners.ts';
import { hookAnswer } from '../transport/hook-answer.ts';
import type { ConversationSpec, WirePermission } from '../transport/transport.ts';
import { readQuestions } from './read-questions.ts';
import { readStep } from './read-step.ts';
import type { Stream } from './stream.ts';
import type { PermissionParams, QuestionParams } from './wire.ts';

export const cancelledPermission = { outcome: { outcome: 'cancelled' } };

/** agy passes a subagent's requests on under the id `<its conversation>:<call>`. */
export const subagentOf = (toolCallId: string): string | undefined =>
  /^([\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}):/i.exec(toolCallId)?.[1];

export async function answerPermission(
  stream: Stream,
  { toolCall, options }: PermissionParams,
  { directory, account }: ConversationSpec,
): Promise<object> {
  const { work } = stream;
  const subagentId = subagentOf(toolCall.toolCallId);
  if (subagentId && !work.jobs.subagents.roleOf(subagentId)) await work.jobs.subagents.look();
  const step = subagentId
    ? {
        ...readStep(toolCall, undefined, directory, account.guest),
        subagent: work.jobs.subagents.roleOf(subagentId) ?? 'Subagent',
      }
    : work.toolCall({ ...toolCall, status: 'pending' });
  const verdict = step && (await askPermission(stream, { step, subagentId, at: 'request' }));
  if (!verdict) return cancelledPermission;
  if (!verdict.allow && !subagentId) work.rejected(toolCall.toolCallId);
  // Never an "always" option: agy would then stop asking, and the caller's rules would no longer decide.
  const option = options.find(({ kind }) => kind === (verdict.allow ? 'allow_once' : 'reject_once'));
  return option ? { outcome: { outcome: 'selected', optionId: option.optionId } } : cancelledPermission;
}

export async function answerHook(stream: Stream, { step, subagent, signal }: HookCall): Promise<HookAnswer> {
  const { work } = stream;
  if (!subagent) {
    work.reachedHook();
    await work.steps.announced(step.id);
  }
  if (work.steps.isCancelled(step.id)) return hookAnswer(undefined, step);
  return hookAnswer(await askPermission(stream, { step, subagentId: subagent?.id, at: 'hook' }, signal), step);
}

export async function answerQuestion(stream: Stream, params: QuestionParams): Promise<object> {
  if (stream.onCancelling) return { action: 'cancel' };
  const { questions, fill } = readQuestions(params);
  const given = await stream.requests.ask<{ answers?: string[][] }>(({ respond, signal }) => ({
    type: 'question',
    questions,
    signal,
    respond: (answers) => respond({ answers }),
  }));
  if (given?.answers) return { action: 'accept', content: fill(given.answers) };
  return { action: given ? 'decline' : 'cancel' };
}

async function askPermission(
  stream: Stream,
  asked: Pick<WirePermission, 'step' | 'at' | 'subagentId'>,
  gone?: AbortSignal,
): Promise<Verdict | undefined> {
  if (stream.onCancelling) return undefined;
  if (!asked.subagentId) stream.outbox.noteActivity();
  else stream.work.jobs.subagents.noteStep(asked.subagentId, asked.step, asked.at === 'hook');
  return stream.requests.ask<Verdict>((request) => ({ type: 'permission', ...asked, ...request }), gone);
}
