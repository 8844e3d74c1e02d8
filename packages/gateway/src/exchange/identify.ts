import type { IncomingHttpHeaders } from 'node:http';
import { orUndefined } from '@opencode-agy/engine';

/** What a request's headers say about it. */
export interface Identity {
  /** Missing for a client that names no session. */
  session?: string;
  /** The same for every request of one turn, where the client has such an id. */
  turn?: string;
  /** `aside` is a call that the client makes for itself, and does not keep in the chat. */
  kind: 'chat' | 'compaction' | 'aside';
  /** The client has said which kind it is. */
  isKindKnown: boolean;
  isSubagent: boolean;
  isCodex: boolean;
  /** The official SDKs count their tries. Claude Code and pi retry above them, so this proves no first try. */
  isRetry: boolean;
}

// Codex's window is its thread, with a number that each compaction raises.
const sessionHeaders = [
  'x-claude-code-session-id',
  'x-codex-window-id',
  'thread-id',
  'x-session-affinity',
  'x-session-id',
  'session_id',
  'session-id',
];

export function identify(headers: IncomingHttpHeaders): Identity {
  const header = (name: string): string | undefined => headers[name]?.toString() || undefined;
  const codex = Object(orUndefined(() => JSON.parse(header('x-codex-turn-metadata') ?? '{}')));
  const session = sessionHeaders.map(header).find(Boolean);
  const agent = header('x-claude-code-agent-id');
  const kind = header('x-claude-code-request-class') ?? codex.request_kind;
  return {
    session: session && agent ? `${session}/${agent}` : session,
    turn: header('x-claude-code-prompt-id') ?? (typeof codex.turn_id === 'string' ? codex.turn_id : undefined),
    kind: kind === 'compaction' ? kind : kind === 'auxiliary' ? 'aside' : 'chat',
    isKindKnown: kind !== undefined,
    isSubagent: Boolean(agent ?? header('x-openai-subagent')),
    isCodex: 'x-codex-turn-metadata' in headers,
    isRetry: Number(header('x-stainless-retry-count')) > 0,
  };
}
