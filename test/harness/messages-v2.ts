import type { Message, Tokens, ToolCall } from './driver.ts';

export interface MessageV2 {
  id: string;
  type: string;
  text?: string;
  summary?: string;
  status?: string;
  output?: { output: string };
  content?: ({ type: 'text' | 'reasoning'; text: string } | ToolPart)[];
  tokens?: Tokens;
  error?: Failure;
}

interface Failure {
  type: string;
  message: string;
}

interface ToolPart {
  type: 'tool';
  name: string;
  state: {
    status: string;
    input: unknown;
    content?: { text?: string }[];
    error?: Failure;
    metadata?: ToolCall['metadata'];
  };
}

const roles: Record<string, Message['role']> = {
  user: 'user',
  assistant: 'assistant',
  shell: 'shell',
  compaction: 'summary',
  synthetic: 'host',
  system: 'host',
};

export function readMessages(messages: MessageV2[]): Message[] {
  return messages.flatMap((message, index) => {
    const { id, type, content = [], tokens } = message;
    const error = errorOf(message);
    // A turn that fails before its first step leaves the error only on the mark of its end.
    const isOnlyReport = error !== undefined && error !== errorOf(messages[index - 1]);
    const role = roles[type] ?? (isOnlyReport ? 'assistant' : undefined);
    if (!role) return [];
    const join = (kind: 'text' | 'reasoning') =>
      content.flatMap((part) => (part.type === kind && part.text) || []).join('\n');
    return {
      id,
      role,
      text: message.text ?? message.summary ?? message.output?.output ?? join('text'),
      reasoning: join('reasoning'),
      tools: content.flatMap((part) => (part.type === 'tool' ? readTool(part) : [])),
      error,
      tokens,
    };
  });
}

/** Stop is no failure, and the TUI shows none for it. */
function errorOf(message?: MessageV2): string | undefined {
  return message?.error?.type === 'aborted' ? undefined : message?.error?.message;
}

function readTool({ name, state }: ToolPart): ToolCall {
  return {
    name,
    input: state.input,
    status: state.status === 'completed' || state.status === 'error' ? state.status : 'running',
    output: state.error?.message ?? (state.content ?? []).flatMap((part) => part.text ?? []).join('\n'),
    metadata: state.metadata ?? {},
  };
}
