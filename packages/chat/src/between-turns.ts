// How what agy does between turns is set apart from its answers.
import type { Denial } from '@opencode-agy/engine';
import type { Policy } from './policy.ts';
import type { ChatEvent } from './request.ts';
import { mayChangeFiles } from './step-gap.ts';
import type { Supervisor } from './supervise.ts';

const leftBehind: Denial = {
  allow: false,
  by: 'rule',
  reason: 'since this work began, a message was undone or the chat has moved to another conversation',
  feedback: 'The user has left this conversation or taken part of it back. Change nothing more, and stop.',
};

/**
 * Supervises a turn that agy began by itself, and marks its output. `onShown` is called when there first is some.
 * While `isLeftBehind`, the work may be for a message that the user has taken back, and changes nothing.
 */
export function betweenTurns(
  supervisor: Supervisor,
  onShown: () => void,
  isLeftBehind: () => Promise<boolean>,
): Supervisor {
  let isMarked = false;
  const policy: Policy = {
    decide: async (step, signal) =>
      mayChangeFiles(step) && (await isLeftBehind()) ? leftBehind : supervisor.policy.decide(step, signal),
    objectTo: (step) => supervisor.policy.objectTo(step),
  };
  supervisor.emit({ type: 'progress', text: '◆ agy went on by itself between turns' });
  return {
    gap: supervisor.gap,
    policy,
    get client() {
      return supervisor.client;
    },
    emit(event) {
      if (!isMarked && ['text', 'step', 'judging'].includes(event.type)) {
        isMarked = true;
        supervisor.emit({ type: 'text', text: '\n\n*agy, between turns:*\n\n' });
        onShown();
      }
      supervisor.emit(event);
    },
    showArtifact: (artifact) => supervisor.showArtifact(artifact),
    callTool: (request) => supervisor.callTool?.(request),
  };
}

export const endOfBetweenTurns = { type: 'text', text: '\n\n---\n\n' } as const;

/** For before a JSON answer, which any other text would spoil. */
export const asThought = (event: ChatEvent): ChatEvent =>
  event.type === 'text' ? { ...event, type: 'thought' } : event;
