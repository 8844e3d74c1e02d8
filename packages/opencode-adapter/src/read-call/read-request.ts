import { type ChatRequest, type Chats, type History, type Options, toolsOn } from '@opencode-agy/chat';
import { allAccounts, guestOf, resolveAccount } from '@opencode-agy/engine';
import type { Adapter } from '../adapter.ts';
import { wakeText } from '../host.ts';
import { adoptFromBridge } from './adopt-bridge.ts';
import { isGoalPrompt, says, stepLimit } from './host-wording.ts';
import { userInstructions } from './instructions.ts';
import { followMentions } from './mentions.ts';
import { type Call, userTexts } from './read-call.ts';
import { readHistory } from './read-history.ts';
import { answerSchema, readResults, toolsToRelay } from './read-tools.ts';

/** A call in the chat layer's terms. */
export function readRequest(
  adapter: Adapter,
  given: Call,
  notice: (text: string) => void,
): Omit<ChatRequest, 'policy' | 'signal'> {
  const call = withoutStepLimit(given);
  const { options, sessions, connectedKey } = adapter;
  const { sessionId: id, directory } = call;
  const { history, places } = readHistory(call);
  const whose = toolsOption(adapter, call);
  const relayed = whose !== 'agy' && mayRelay(adapter, call, notice) ? toolsToRelay(whose, call) : undefined;
  const tools = followMentions(call, {
    history,
    newest: places.at(-1),
    tools: relayed,
    notice,
    obstacle: () => whyNoRelay(adapter, call),
  });
  // The lean agent's steps are the host's own tools, which pass every plugin's hooks.
  if (!tools?.lean) for (const text of call.pluginNotices ?? []) notice(text);
  const lastTexts = call.hostVersion ? userTexts(call.prompt.slice(-1)) : [];
  const isSubagents = call.isSubagent && !sessions.typedByUser.has(id ?? '');
  return {
    ...{ id, history, directory, tools, connectedKey, model: call.modelId, jsonSchema: answerSchema(call) },
    mode: call.planMode ? 'plan' : 'default',
    instructions: userInstructions(
      call,
      options.workdirMode === 'session' ? directory : undefined,
      tools?.lean === true,
      guestOf(options),
    ),
    results: readResults(call.prompt),
    author: isSubagents || lastTexts.some(isGoalPrompt) ? 'agent' : 'user',
    sends: whatToSend(call, history, lastTexts),
    adopt: () => adoptFromBridge(call, places, history.firstUnanswered, options.stateDir),
  };
}

/** An agent's `steps` count the host's calls. agy takes all its steps in one, so the limit says nothing to it. */
function withoutStepLimit(call: Call): Call {
  const isLimit = ({ role, content: [first] }: Call['prompt'][number]): boolean =>
    role === 'assistant' && typeof first === 'object' && first.type === 'text' && first.text.startsWith(stepLimit);
  const last = call.prompt.findLast(({ role }) => role === 'assistant');
  return call.hostVersion && last && isLimit(last)
    ? { ...call, prompt: call.prompt.filter((message) => message !== last) }
    : call;
}

function whatToSend(call: Call, history: History, lastTexts: string[]): ChatRequest['sends'] {
  if (call.kind === 'aside') return 'aside';
  if (lastTexts.some((text) => says(text, wakeText))) return 'if-new';
  const last = call.prompt.at(-1)?.role;
  const isOpen = history.firstUnanswered < history.entries.length || history.asksToGoOn || last === 'tool';
  // A host also calls just to pass on a reminder.
  return isOpen || (last === 'assistant' && !call.hostVersion) ? undefined : 'nothing';
}

/** The option `tools` on the account that takes this call. */
export function toolsOption({ chats, options }: Adapter, call: Call): Options['tools'] {
  const isSameForAll = Object.values(options.accounts).every(({ tools }) => !tools);
  return isSameForAll ? options.tools : toolsOn(options, accountOf(chats, call));
}

export const accountOf = (chats: Chats, { sessionId, modelId }: Call): string =>
  chats.routeFor(modelId, sessionId ? chats.bindings.read(sessionId) : []).account;

/**
 * The top-level `tools` applies to the accounts that allow automation. If none does, or if the account has asked for
 * them itself, the engine says why it cannot.
 */
function mayRelay({ chats, options }: Adapter, call: Call, notice: (text: string) => void): boolean {
  const { sessionId } = call;
  const account = accountOf(chats, call);
  const { automation, tools } = resolveAccount(options, account);
  if (automation || tools || !allAccounts(options).some((other) => other.automation)) return true;
  const text = `The account "${account}" does not allow automation, so agy has only its own tools here.`;
  const { shownNotices } = chats.memoryOf(sessionId);
  if (!shownNotices.has(text)) notice(text);
  shownNotices.add(text);
  return false;
}

function whyNoRelay({ chats, options }: Adapter, call: Call): string | undefined {
  const account = accountOf(chats, call);
  if (!resolveAccount(options, account).automation) return `the account "${account}" does not allow automation`;
  return options.transport === 'headless' ? "headless agy cannot call OpenCode's tools" : undefined;
}
