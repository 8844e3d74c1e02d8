import { expect, onTestFinished, test, vi } from 'vitest';
import { Work } from '../../src/acp/work.ts';
import type { Step } from '../../src/index.ts';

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

test("so is a subagent whose end is noticed only after its parent's reply", async () => {
  vi.useFakeTimers();
  onTestFinished(() => void vi.useRealTimers());
  const work = new Work({ agyDir: '', id: 'c', directory: '/', onJob: () => {} }, () => {});
  work.prompted();
  work.jobs.subagents.noteStep('child', { id: '1' } as Step, true);
  work.jobs.subagents.noteStop('child', 'Helper', true);
  vi.setSystemTime(Date.now() + 5);
  work.modelCall(100);
  work.stopped(false);
  work.replied();
  await vi.advanceTimersByTimeAsync(1);
  expect(work.isAnswerDue).toBe(true);
});

test.each([
  'end stop call reply',
  'end call stop reply',
  'stop end call reply',
  'stop call end reply',
  'stop call reply end',
  'call stop end reply',
  'call end stop reply',
])('and one that agy has stopped to wait for, in whatever order the two pipes are read: %s', async (order) => {
  vi.useFakeTimers();
  onTestFinished(() => void vi.useRealTimers());
  const work = new Work({ agyDir: '', id: 'c', directory: '/', onJob: () => {} }, () => {});
  const events: Record<string, () => void> = {
    stop: () => work.stopped(false),
    call: () => work.modelCall(100),
    reply: () => work.replied(),
  };
  work.prompted();
  work.jobs.subagents.noteStep('child', { id: '1' } as Step, true);
  // It ends at once, and `end` is when its files have been read.
  const endedAt = Date.now();
  for (const event of order.split(' ')) {
    const now = Date.now();
    if (event === 'end') {
      vi.setSystemTime(endedAt);
      work.jobs.subagents.noteStop('child', 'Helper', true);
      vi.setSystemTime(now);
    } else events[event]?.();
    await vi.advanceTimersByTimeAsync(5);
  }
  expect(work.isAnswerDue).toBe(true);
});
