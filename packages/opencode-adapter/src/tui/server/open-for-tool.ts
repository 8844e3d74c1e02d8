import { EventEmitter, once } from 'node:events';
import { resumeCommand, stillWorking } from '@opencode-agy/engine';
import type { Adapter } from '../../adapter.ts';
import type { Message } from '../protocol.ts';
import { boundConversation } from './chat-state.ts';
import { resumable } from './conversations.ts';

const patienceMs = 3000;
/** Its events are named for sessions. */
const openings = new EventEmitter();

/** Leaves the opening to the TUI that shows the chat: a server's environment can be that of another terminal. */
export async function openForTool(adapter: Adapter, sessionId: string): Promise<string> {
  const conversation = boundConversation(adapter, sessionId);
  if (!conversation)
    return 'This chat has no agy conversation yet. It gets one with its first message to an agy model.';
  const command = await resumeCommand(adapter.chats.engine, resumable(adapter, conversation));
  if (adapter.chats.turnsOf(sessionId).length > 0)
    return `${stillWorking} After this turn the user can press Alt+A, or run:\n${command}`;
  const reply = once(openings, sessionId, { signal: AbortSignal.timeout(patienceMs) });
  adapter.host?.tellTui({ type: 'open', sessionId } satisfies Message);
  const [place] = await reply.catch(() => []);
  return place
    ? `Opening the agy conversation ${conversation.id} in ${place}. The command for it is:\n${command}`
    : `There is no terminal to open agy in. The user can run:\n${command}`;
}

export function onOpening(sessionId: string, place: string | undefined): void {
  openings.emit(sessionId, place);
}
