import type { Hook } from '../hooks/find-hooks.ts';
import type { McpServers } from '../mcp/servers.ts';
import type { CatalogModel } from '../runtime/catalog.ts';
import type { Mode } from '../script/scenario.ts';
import { type Agent, DEFAULT_PROMPT_TOKENS } from './agent.ts';
import type { Conversation } from './conversation.ts';
import { countTokens } from './usage.ts';
import type { Work } from './work.ts';

/** A conversation as one process has it open. Only the conversation outlives the process. */
export interface Session {
  protocol: 'acp' | 'headless';
  conversation: Conversation;
  cwd: string;
  /** The workspace: `cwd` and the added folders. */
  roots: string[];
  model: CatalogModel;
  mode: Mode;
  systemAppend?: string;
  agent?: Agent;
  mcp: McpServers;
  /** As they were at the last prompt. */
  hooks: Hook[];
  work: Work;
  /** Whether the `SessionStart` hooks have run. */
  isStarted?: boolean;
  isSubagent?: boolean;
}

export function systemTokens({ agent, systemAppend = '' }: Session): number {
  return (agent?.promptTokens ?? DEFAULT_PROMPT_TOKENS) + countTokens(systemAppend);
}

export function contextTokens(session: Session): number {
  return systemTokens(session) + session.conversation.state.tokens;
}
