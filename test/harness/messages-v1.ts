import type { Message, Tokens, ToolCall } from './driver.ts';

export interface MessageV1 {
  info: {
    id: string;
    role: 'user' | 'assistant';
    parentID?: string;
    summary?: unknown;
    tokens?: Tokens;
    error?: { name: string; data?: { message?: string } };
  };
  parts: (TextPart | ToolPart | { type: 'file' | 'compaction' })[];
}

interface TextPart {
  type: 'text' | 'reasoning';
  text: string;
  synthetic?: boolean;
  ignored?: boolean;
}

interface ToolPart {
  type: 'tool';
  tool: string;
  state: { status: string; input: unknown; output?: string; error?: string; metadata?: ToolCall['metadata'] };
}

const shellMarker = 'The following tool was executed by the user';

export function readMessages(messages: MessageV1[]): Message[] {
  const shellIds = new Set(messages.filter(announcesShell).map(({ info }) => info.id));
  return messages
    .filter(({ info }) => !shellIds.has(info.id))
    .map((message) => {
      const { id, parentID = '', error, tokens } = message.info;
      const role = shellIds.has(parentID) ? 'shell' : roleOf(message);
      const tools = message.parts.flatMap((part) => (part.type === 'tool' ? readTool(part) : []));
      const parts = textParts(message).filter((part) => role !== 'user' || !part.synthetic);
      const join = (type: string) => parts.flatMap((part) => (part.type === type && part.text) || []).join('\n');
      return {
        id,
        role,
        text: role === 'shell' ? (tools[0]?.output ?? '') : join('text'),
        reasoning: join('reasoning'),
        tools: role === 'shell' ? [] : tools,
        // Stop is no failure, and the TUI shows none for it.
        error: error?.name === 'MessageAbortedError' ? undefined : (error?.data?.message ?? error?.name),
        tokens,
      };
    });
}

function roleOf(message: MessageV1): Message['role'] {
  if (message.info.role === 'assistant') return message.info.summary ? 'summary' : 'assistant';
  const typed = textParts(message).some((part) => !part.synthetic && !part.ignored);
  return typed || message.parts.some((part) => part.type === 'file') ? 'user' : 'host';
}

function announcesShell(message: MessageV1): boolean {
  return textParts(message).some((part) => part.synthetic && part.text === shellMarker);
}

function textParts({ parts }: MessageV1): TextPart[] {
  return parts.filter((part) => part.type === 'text' || part.type === 'reasoning') as TextPart[];
}

function readTool({ tool, state }: ToolPart): ToolCall {
  return {
    name: tool,
    input: state.input,
    status: state.status === 'completed' || state.status === 'error' ? state.status : 'running',
    output: state.output ?? state.error ?? '',
    metadata: state.metadata ?? {},
  };
}
