import type { Adapter } from '../adapter.ts';

/** Has the host call for what agy has said between turns. If it cannot now, this is tried again when it is idle. */
export async function wakeHost(
  { chats, sessions, host }: Pick<Adapter, 'chats' | 'sessions' | 'host'>,
  sessionId: string,
): Promise<void> {
  if (chats.turnsOf(sessionId).length > 0 || !sessions.toWake.delete(sessionId) || !chats.nextTurnOf(sessionId)) return;
  const isWoken = await host?.wake(sessionId).catch(() => false);
  if (isWoken) return;
  sessions.toWake.add(sessionId);
  // No step of the host's is coming, for which agy's changes could wait.
  chats.nextTurnOf(sessionId)?.gap.close();
}
