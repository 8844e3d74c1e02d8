import { claim, isFolderRemoved, record, scenario } from './control.ts';

const FROZEN_POLL_MS = 500;

/** Strikes when a prompt has been read, before anything is stored or sent. */
export function playPromptFault(conversationId: string): void {
  const fault = scenario.promptFaults?.find((_, index) => claim('promptFaults', index, 1));
  if (!fault || fault === 'ok') return;
  record({ type: 'mark', name: fault, conversationId });
  // Blocks the only thread, so that neither input nor SIGTERM is handled.
  const never = new Int32Array(new SharedArrayBuffer(4));
  while (fault === 'freeze' && !isFolderRemoved()) Atomics.wait(never, 0, 0, FROZEN_POLL_MS);
  process.kill(process.pid, 'SIGKILL');
}
