import { randomUUID } from 'node:crypto';
import { artifactsDir } from '../core/transcript.ts';
import type { Turn } from '../core/turn.ts';
import type { McpTool } from '../mcp/servers.ts';
import { scenario } from '../runtime/control.ts';
import type { Json } from '../script/steps.ts';
import { plainCall, type Tool, type ToolResult } from './tool.ts';

const CALL_LIMIT_MS = 180_000;
const RESULT_LIMIT_BYTES = 10_240;

type Content = { type: string; text?: string; mimeType?: string; data?: string };

export function mcpTool(turn: Turn, toolName: string, template: Json): Tool {
  const args = fillIn(template, turn.results.at(-1) ?? '');
  const tool = turn.session.mcp.tools().find(({ name }) => name === toolName);
  const server = tool?.server.name ?? 'unknown';
  const { name, input } =
    tool?.eager === false
      ? { name: 'call_mcp_tool', input: { Arguments: args, ServerName: server, ToolName: toolName } }
      : { name: `mcp_${server}_${toolName}`, input: { ...args, toolSummary: `Call ${toolName}` } };
  const refusal = `unknown tool: ${toolName}`;
  return {
    ...plainCall(name, input),
    ...(tool?.eager === false && { kind: 'execute', title: `MCP Tool ${toolName}` }),
    permission: { action: 'mcp', target: `${server}/${toolName}` },
    refusal: tool ? undefined : refusal,
    run: ({ index }) => (tool ? callTool(turn, tool, args, index) : { status: 'failed', result: refusal }),
  };
}

async function callTool(turn: Turn, { client, server, name }: McpTool, args: Json, index: number): Promise<ToolResult> {
  const { id } = turn.session.conversation;
  const _meta = {
    'antigravity.google/artifacts_dir': artifactsDir(id),
    'antigravity.google/conversation_id': id,
    progressToken: `${randomUUID()}:${index}`,
  };
  const limit = server.timeoutSeconds ? server.timeoutSeconds * 1000 : (scenario.mcpCallLimitMs ?? CALL_LIMIT_MS);
  const stop = new AbortController();
  const cancel = (): void => stop.abort();
  const timeout = new Error(`MCP tool call to server "${server.name}" timed out after 3m0s: context deadline exceeded`);
  const timer = limit > 0 ? setTimeout(() => stop.abort(timeout), limit) : undefined;
  turn.signal.addEventListener('abort', cancel);
  try {
    const answer = await client.request('tools/call', { _meta, name, arguments: args }, stop.signal);
    const content = (answer.content ?? []) as Content[];
    const result = cutMiddle(content.flatMap(({ text }) => text ?? []).join('\n'));
    const images = content.flatMap(({ type, mimeType = '', data = '' }) =>
      type === 'image' ? { mimeType, data } : [],
    );
    return { status: answer.isError ? 'failed' : 'completed', result, summary: result, images };
  } finally {
    clearTimeout(timer);
    turn.signal.removeEventListener('abort', cancel);
    await turn.session.mcp.settled();
  }
}

/** An argument `{{pattern}}` stands for what the pattern's group finds in the last result, as a model would copy an id. */
function fillIn(args: Json, lastResult: string): Json {
  const filled = Object.entries(args).map(([key, value]) => {
    const [, hash, pattern] = (typeof value === 'string' && /^(#?)\{\{(.*)\}\}$/s.exec(value)) || [];
    if (pattern === undefined) return [key, value];
    const found = new RegExp(pattern).exec(lastResult)?.at(-1);
    return [key, hash ? Number(found) : found];
  });
  return Object.fromEntries(filled);
}

function cutMiddle(text: string): string {
  const bytes = Buffer.from(text);
  if (bytes.length <= RESULT_LIMIT_BYTES) return text;
  const half = RESULT_LIMIT_BYTES / 2;
  return `${bytes.subarray(0, half)}\n<truncated ${bytes.length - RESULT_LIMIT_BYTES} bytes>\n${bytes.subarray(-half)}`;
}
