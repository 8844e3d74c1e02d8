import { shortPath, type TaskResult } from '@opencode-agy/chat';
import { describeCost, plainText, type TurnEnd } from '@opencode-agy/engine';

type Work = Omit<TaskResult, 'end'> & { end: Omit<TurnEnd, 'type' | 'account'> };

/** The verdict comes first, since the hosts cut a long tool result at its end. */
export function writeReport({ end, passages, files, notices }: Work, directory: string): string {
  const { outcome, error, conversationId, model, usage, isIncomplete, cost } = end;
  const changed = files.map((path) => shortPath(path, directory)).join(', ');
  const facts = [
    (error || outcome !== 'done') && `PARTIAL: ${error?.message ?? 'agy was stopped before it had finished.'}`,
    conversationId && `Conversation: ${conversationId}`,
    model && `Model: ${model}`,
    `Files changed: ${changed || 'none'}`,
    usage.context > 0
      ? `Usage: ${usage.input} input, ${usage.cacheRead} cached, ${usage.output} output tokens${isIncomplete ? ' (incomplete)' : ''}`
      : 'Usage: not reported',
    cost && `Cost: ${describeCost(cost)}`,
    ...notices.map((notice) => `Note: ${notice}`),
  ];
  return plainText(`${facts.filter(Boolean).join('\n')}\n\n${passages.join('\n\n').trim() || '(no answer)'}`);
}
