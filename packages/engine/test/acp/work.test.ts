import { expect, onTestFinished, test, vi } from 'vitest';
import { Work } from '../../src/acp/work.ts';

test('a command that ends during a model call is owed an answer, even if all is read in one millisecond', () => {
  vi.useFakeTimers();
  onTestFinished(() => void vi.useRealTimers());
  const work = new Work({ agyDir: '', id: 'c', directory: '/', onJob: () => {} }, () => {});
  const call = {
    toolCallId: '1',
    kind: 'execute',
    rawInput: { CommandLine: 'make', WaitMsBeforeAsync: 5000 },
  } as const;
  work.prompted();
  work.toolCall({ ...call, status: 'in_progress' });
  // The hook has overtaken the updates.
  work.stopped(false);
  work.modelOutput();
  work.toolCall({ ...call, status: 'completed' });
  work.modelCall(100);
  work.replied();
  expect(work.isAnswerDue).toBe(true);
});
