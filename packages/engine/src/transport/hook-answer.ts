import type { Step, Verdict } from '../events/events.ts';
import type { HookAnswer } from '../hook/listeners.ts';

const rejected = 'This step was not permitted. Make no more tool calls, and wait for the next message.';

/** What the hook tells agy. There is no verdict when the turn was stopped first. */
export function hookAnswer(verdict: Verdict | undefined, step: Step): HookAnswer {
  if (!verdict?.allow) return { decision: 'deny', reason: verdict?.feedback ?? rejected };
  // Before 1.5.16 agy would wait for ever on a subagent's request, which it never sends.
  return { decision: step.subagent === undefined ? 'pass' : 'auto_approve' };
}
