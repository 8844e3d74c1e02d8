import { type Aside, checkSize, type Turn } from '@opencode-agy/engine';
import type { Chat, Teller } from '../history/chat.ts';
import { toContent } from '../history/to-content.ts';
import { userInstructions } from '../read-call/instructions.ts';
import { toolsToRelay } from '../read-call/read-tools.ts';
import { memoryOf, type Runtime } from '../runtime.ts';
import { noticeBetweenTurns } from './notices.ts';
import { adoptTitle } from './titles.ts';

/** Hands what is new in a chat to the engine. */
export function startTurn(runtime: Runtime, chat: Chat, workdir: string): Turn {
  const { call, history } = chat;
  const { engine, options, connectedKey } = runtime;
  // Before anything waits or starts, so that a message past the limit is refused at once.
  const newest = history.entries.slice(history.firstUnanswered).at(-1);
  checkSize(toContent(newest?.parts ?? [], options.imageInput, () => {}));
  const memory = memoryOf(runtime, call.sessionId);
  const tools = toolsToRelay(runtime, call);
  memory.setup = { tools, instructions: userInstructions(call, workdir, tools?.lean === true) };
  const turn: Turn = engine.start({
    route: chat.route(),
    connectedKey,
    lane: call.isSubagent ? 'automated' : 'interactive',
    automation:
      call.isSubagent && !memory.typedByUser ? 'A subagent chat, whose prompt another agent writes,' : undefined,
    directory: workdir,
    mode: call.planMode ? 'plan' : 'default',
    ...memory.setup,
    jsonSchema: call.jsonSchema,
    skipPermissions: options.permissions === 'allow' && !call.planMode,
    onAside: asideHandler(runtime, call.sessionId),
    plan: (account) =>
      chat.delivery(
        account,
        workdir,
        tellerOf(() => turn),
      ),
  });
  for (const text of memory.untold.splice(0)) turn.emit({ type: 'progress', text: `⚑ ${text}` });
  return turn;
}

export const tellerOf = (turn: () => Turn): Teller => ({
  line: (text) => turn().emit({ type: 'progress', text }),
  notice: (text) => turn().emit({ type: 'notice', text }),
});

/** A function of its own, so that the handler, which outlives the turn, does not keep the prompt in memory. */
function asideHandler(runtime: Runtime, sessionId: string | undefined): (aside: Aside) => void {
  return (aside) => {
    if (aside.type === 'notice') noticeBetweenTurns(runtime, sessionId, aside.text);
    else if (aside.type === 'title' && sessionId) adoptTitle(runtime, sessionId, aside.title).catch(() => {});
  };
}
