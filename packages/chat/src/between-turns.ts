// How what agy does between turns is set apart from its answers.
import type { ChatEvent } from './request.ts';
import type { Supervisor } from './supervise.ts';

/** Supervises a turn that agy began by itself, and marks its output. `onShown` is called when there first is some. */
export function betweenTurns(supervisor: Supervisor, onShown: () => void): Supervisor {
  let isMarked = false;
  supervisor.emit({ type: 'progress', text: '◆ agy went on by itself between turns' });
  return {
    gap: supervisor.gap,
    get policy() {
      return supervisor.policy;
    },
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
