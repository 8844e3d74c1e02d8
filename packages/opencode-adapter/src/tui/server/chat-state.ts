import { stepLabel } from '@opencode-agy/chat';
import {
  type BackgroundJob,
  defaultAccount,
  describeSpending,
  oneLine,
  readQuota,
  route,
  shortCost,
  spentToday,
  type TurnEnd,
} from '@opencode-agy/engine';
import type { Adapter } from '../../adapter.ts';
import type { ChatState, ConversationRef, LastTurn, RunningJob, Subject } from '../protocol.ts';
import type { Served } from './serve-tui.ts';

/** What the dialog's head and the sidebar show. It comes from memory and our own files, never from agy. */
export async function chatState({ adapter }: Served, subject: Subject): Promise<ChatState> {
  const { chats, options } = adapter;
  const { engine, bindings } = chats;
  const { sessionId, modelId } = subject;
  const account = accountOf(adapter, subject);
  const spending = await spentToday(engine, account);
  const { lastEnd } = chats.memoryOf(sessionId);
  const other = lastEnd && lastEnd.account !== account ? await spentToday(engine, lastEnd.account) : undefined;
  const { lanes, breaker, closedGroups } = engine.limiter(account).status();
  return {
    conversation: boundConversation(adapter, sessionId),
    model: (sessionId && bindings.read(sessionId)[0]?.model) || modelId?.split('/').at(-1),
    account,
    hasQuota: options.accounts[account]?.auth !== 'api-key',
    warm: engine.isWarm(account),
    working: chats.turnsOf(sessionId).length > 0,
    jobs: chats.conversationsOf(sessionId).flatMap((id) => engine.jobs(id).map(toRunningJob)),
    queued: lanes.interactive.queued + lanes.automated.queued,
    pausedUntil: breaker.state === 'open' ? breaker.until : undefined,
    spent: closedGroups,
    lastTurn: lastTurnOf(lastEnd),
    spending: spending && describeSpending(spending),
    otherSpending: other && `${lastEnd?.account} · ${describeSpending(other)}`,
    quota: readQuota(options.stateDir, account),
  };
}

const toRunningJob = ({ kind, title, startedAt, task, step }: BackgroundJob): RunningJob => ({
  ...{ kind, startedAt, title: oneLine(title, 1000) },
  task: task && oneLine(task, 2000),
  step: step && stepLabel(step),
});

function lastTurnOf(end: TurnEnd | undefined): LastTurn | undefined {
  if (!end) return undefined;
  const { input, cacheRead } = end.usage;
  return {
    firstTextMs: end.firstTextMs,
    cost: end.cost && shortCost(end.cost),
    cacheShare: cacheRead && cacheRead / (input + cacheRead),
  };
}

export function boundConversation(
  { chats: { bindings } }: Adapter,
  sessionId: string | undefined,
): ConversationRef | undefined {
  const [binding] = sessionId ? bindings.read(sessionId) : [];
  return binding && { id: binding.conversationId, account: binding.account, directory: binding.directory };
}

/** The account of the chat's next turn, or of its last one while no agy model is selected. */
export function accountOf({ chats: { bindings }, options }: Adapter, { sessionId, modelId }: Subject): string {
  const bound = sessionId ? bindings.read(sessionId) : [];
  if (!modelId) return bound[0]?.account ?? defaultAccount;
  return route(options, modelId, bound.find((binding) => !binding.isAccountTemporary)?.account).account;
}
