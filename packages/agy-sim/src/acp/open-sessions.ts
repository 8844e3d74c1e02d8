import { stopCommands } from '../core/run-command.ts';
import type { Session } from '../core/session.ts';
import type { Turn } from '../core/turn.ts';
import type { Json } from '../steps.ts';
import { INVALID_PARAMS, type Reply, RpcError } from './rpc.ts';

export interface AcpSession extends Session {
  /** The turn under way, and the prompt that its end will answer. */
  active?: { turn: Turn; reply: Reply; onSteer?: () => void };
  /** Work that goes on after its turn. */
  background: Set<Turn>;
  /** Loaded under an id that agy does not know. */
  lost?: boolean;
}

export const openSessions = new Map<unknown, AcpSession>();

export function findSession({ sessionId }: Json): AcpSession {
  const session = openSessions.get(sessionId);
  if (!session) throw new RpcError(INVALID_PARAMS, 'Session not found');
  return session;
}

export function stopWork(session: AcpSession): void {
  for (const turn of [session.active?.turn, ...session.background]) turn?.abort.abort();
  stopCommands(session.conversation.id);
}
