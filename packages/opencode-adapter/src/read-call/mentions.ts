import type { History } from '@opencode-agy/chat';
import type { HostTools } from '@opencode-agy/engine';
import { mention } from './host-wording.ts';
import { type Call, userTexts } from './read-call.ts';
import { toRelayed } from './read-tools.ts';

interface Turn {
  history: History;
  /** Where its last entry is in the prompt. */
  newest?: number;
  tools?: HostTools;
  /** Why agy cannot call a tool of the host's, if it cannot. */
  obstacle(): string | undefined;
  notice(text: string): void;
}

/**
 * `@explore` in a message asks the model to start that subagent, for which agy is lent the host's tool. Adds the
 * request to the message, and returns the tools of the turn.
 */
export function followMentions(call: Call, { history, newest, tools, obstacle, notice }: Turn): HostTools | undefined {
  const agents = mentionedAgents(call, newest);
  if (agents.length === 0) return tools;
  const names = agents.map((agent) => `"${agent}"`).join(' and ');
  const waiting = history.entries[history.firstUnanswered] && history.entries.at(-1)?.parts;
  const tool = call.tools.flatMap(toRelayed).find(({ name }) => name === 'task' || name === 'subagent');
  const why = tool ? obstacle() : "this agent's rules allow no subagents";
  if (!tool || why) {
    waiting?.push({ type: 'text', text: `The subagent ${names} cannot be started here. Do the task yourself.` });
    if (waiting) notice(`agy does the task itself, and not the subagent ${names}: ${why}.`);
    return tools;
  }
  const text = `Write a prompt from this message and its context, and hand it to the subagent ${names} with the MCP tool \`${tool.name}\`.`;
  waiting?.push({ type: 'text', text });
  const others = tools?.list.filter(({ name }) => name !== tool.name) ?? [];
  return tools?.lean ? tools : { list: [...others, tool], lean: false };
}

function mentionedAgents({ kind, hostVersion, prompt, mentions, typedTexts }: Call, newest = prompt.length): string[] {
  if (kind !== 'chat') return [];
  if (hostVersion !== 1) return mentions ?? [];
  return userTexts(prompt.slice(newest)).flatMap(
    (text) => (!typedTexts?.includes(text) && mention.exec(text)?.[1]) || [],
  );
}
