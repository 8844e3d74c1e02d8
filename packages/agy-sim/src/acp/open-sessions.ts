import type { ChildProcess } from 'node:child_process';
import type { Session } from '../core/session.ts';
import type { Turn } from '../core/turn.ts';
import type { Json } from '../script/steps.ts';
import { INVALID_PARAMS, type Reply, RpcError } from './rpc.ts';

export interface AcpSession extends Session {
  /** The turn under way, and the prompt that its end will answer. A turn that a job has started has none. */
  active?: { turn: Turn; reply?: Reply; ended?: Promise<void> };
  /** Settles when the permission requests and questions so far have been answered. Absent when none is open. */
  asking?: Promise<unknown>;
  worker?: ChildProcess;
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
  session.active?.turn.abort.abort();
  session.work.stop();
}
