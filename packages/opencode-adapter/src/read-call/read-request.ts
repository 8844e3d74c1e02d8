import type { ChatRequest, History } from '@opencode-agy/chat';
import { allAccounts, resolveAccount } from '@opencode-agy/engine';
import type { Adapter } from '../adapter.ts';
import { wakeText } from '../host.ts';
import { adoptFromBridge } from './adopt-bridge.ts';
import { isGoalPrompt } from './host-wording.ts';
import { userInstructions } from './instructions.ts';
import { type Call, userTexts } from './read-call.ts';
import { readHistory } from './read-history.ts';
import { readResults, toolsToRelay } from './read-tools.ts';

/** A call in the chat layer's terms. */
export function readRequest(
  adapter: Adapter,
  call: Call,
  notice: (text: string) => void,
): Omit<ChatRequest, 'policy' | 'signal'> {
  const { options, sessions, connectedKey } = adapter;
  const { sessionId: id, directory } = call;
  const { history, places } = readHistory(call);
  const tools = mayRelay(adapter, call, notice) ? toolsToRelay(options.tools, call) : undefined;
  const lastTexts = call.hostVersion ? userTexts(call.prompt.slice(-1)) : [];
  const isSubagents = call.isSubagent && !sessions.typedByUser.has(id ?? '');
  return {
    ...{ id, history, directory, tools, connectedKey, model: call.modelId, jsonSchema: call.jsonSchema },
    mode: call.planMode ? 'plan' : 'default',
    instructions: userInstructions(
      call,
      options.workdirMode === 'session' ? directory : undefined,
      tools?.lean === true,
    ),
    results: readResults(call.prompt),
    author: isSubagents || lastTexts.some(isGoalPrompt) ? 'agent' : 'user',
    sends: whatToSend(call, history, lastTexts),
    adopt: () => adoptFromBridge(call, places, history.firstUnanswered, options.stateDir),
  };
}

function whatToSend(call: Call, history: History, lastTexts: string[]): ChatRequest['sends'] {
  if (call.kind === 'aside') return 'aside';
  if (lastTexts.includes(wakeText)) return 'if-new';
  const last = call.prompt.at(-1)?.role;
  const isOpen = history.firstUnanswered < history.entries.length || history.asksToGoOn || last === 'tool';
  // A host also calls just to pass on a reminder.
  return isOpen || (last === 'assistant' && !call.hostVersion) ? undefined : 'nothing';
}

/** The option `tools` applies to the accounts that allow automation. If none does, the engine says why it cannot. */
function mayRelay({ chats, options }: Adapter, { sessionId, modelId }: Call, notice: (text: string) => void): boolean {
  if (options.tools === 'agy') return false;
  const { account } = chats.routeFor(modelId, sessionId ? chats.bindings.read(sessionId) : []);
  if (resolveAccount(options, account).automation || !allAccounts(options).some(({ automation }) => automation))
    return true;
  const text = `The account "${account}" does not allow automation, so agy has only its own tools here.`;
  const { shownNotices } = chats.memoryOf(sessionId);
  if (!shownNotices.has(text)) notice(text);
  shownNotices.add(text);
  return false;
}
