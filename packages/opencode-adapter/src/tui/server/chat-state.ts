import { defaultAccount, readQuota, route } from '@opencode-agy/engine';
import { memoryOf, type Runtime, turnsOf } from '../../runtime.ts';
import type { ChatState, ConversationRef, Subject } from '../protocol.ts';
import type { Served } from './serve-tui.ts';

/** What the dialog's head and the sidebar show. It comes from memory and our own files, never from agy. */
export function chatState({ runtime, lastTurns }: Served, subject: Subject): ChatState {
  const { engine, options, bindings } = runtime;
  const { sessionId, modelId } = subject;
  const account = accountOf(runtime, subject);
  const { lanes, breaker, closedGroups } = engine.limiter(account).status();
  return {
    conversation: boundConversation(runtime, sessionId),
    model: (sessionId && bindings.read(sessionId)[0]?.model) || modelId?.split('/').at(-1),
    account,
    hasQuota: options.accounts[account]?.auth !== 'api-key',
    warm: engine.isWarm(account),
    working: sessionId !== undefined && turnsOf(sessionId).length > 0,
    queued: lanes.interactive.queued + lanes.automated.queued,
    pausedUntil: breaker.state === 'open' ? breaker.until : undefined,
    spent: closedGroups,
    lastTurn: lastTurns.get(memoryOf(runtime, sessionId)),
    quota: readQuota(options.stateDir, account),
  };
}

export function boundConversation({ bindings }: Runtime, sessionId: string | undefined): ConversationRef | undefined {
  const [binding] = sessionId ? bindings.read(sessionId) : [];
  return binding && { id: binding.conversationId, account: binding.account, directory: binding.directory };
}

/** The account of the chat's next turn, or of its last one while no agy model is selected. */
export function accountOf({ options, bindings }: Runtime, { sessionId, modelId }: Subject): string {
  const bound = sessionId ? bindings.read(sessionId) : [];
  if (!modelId) return bound[0]?.account ?? defaultAccount;
  return route(options, modelId, bound.find((binding) => !binding.borrowed)?.account).account;
}
