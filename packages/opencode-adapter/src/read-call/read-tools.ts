import type { LanguageModelV3Prompt } from '@ai-sdk/provider';
import { type Options, toContent } from '@opencode-agy/chat';
import type { HostTools, ToolResult } from '@opencode-agy/engine';
import { cardTool, jsonTool, permissionTool } from '../host.ts';
import { toolMedia } from './host-wording.ts';
import { readOutput } from './read-answer.ts';
import type { Call } from './read-call.ts';

const ours = [permissionTool, cardTool, jsonTool, 'agy', 'agy_status', 'agy_open', 'open_agy_session'];
/** The hosts' own tools that agy has one of its own for. */
const agyHasToo =
  /^(bash|shell|read|write|edit|multiedit|patch|apply_patch|glob|grep|list|webfetch|websearch|question|todowrite|todoread|task|subagent)$/;

/** The caller's tools that agy is offered, when the option `tools` is not `agy`. */
export function toolsToRelay(option: Options['tools'], call: Call): HostTools | undefined {
  if (call.kind !== 'chat') return undefined;
  const lean = option === 'opencode';
  const isWithheld = (name: string): boolean => ours.includes(name) || (!lean && agyHasToo.test(name));
  const list = call.tools.flatMap(toRelayed).filter(({ name }) => !call.hostVersion || !isWithheld(name));
  return lean || list.length > 0 ? { list, lean } : undefined;
}

export const toRelayed = (tool: Call['tools'][number]): HostTools['list'] =>
  tool.type === 'function' ? [{ name: tool.name, description: tool.description, inputSchema: tool.inputSchema }] : [];

/** The schema that the answer must fit, however the caller asks for one. */
export function answerSchema({ jsonSchema, hostVersion, tools }: Call): object | undefined {
  if (hostVersion !== 1) return jsonSchema;
  return tools.flatMap(toRelayed).find(({ name }) => name === jsonTool)?.inputSchema ?? jsonSchema;
}

/** The results of the caller's latest round of tools, by call id. */
export function readResults(prompt: LanguageModelV3Prompt): Map<string, ToolResult> {
  const results = new Map<string, ToolResult>();
  let last: ToolResult | undefined;
  const end = prompt.findLastIndex(({ role }) => role !== 'user');
  if (prompt[end]?.role !== 'tool') return results;
  const start = prompt.slice(0, end).findLastIndex(({ role }) => role !== 'tool') + 1;
  for (const message of prompt.slice(start, end + 1)) {
    for (const part of message.role === 'tool' ? message.content : []) {
      if (part.type !== 'tool-result') continue;
      const { output } = part;
      const isError =
        output.type.startsWith('error') ||
        output.type === 'execution-denied' ||
        (output.type === 'text' && output.value.startsWith('{"error":{'));
      last = { content: toContent(readOutput(output)), isError };
      results.set(part.toolCallId, last);
    }
  }
  // The hosts move images out of the results, into one message that does not say whose they are.
  const next = prompt[end + 1];
  const [mark, ...media] = next?.role === 'user' ? next.content : [];
  if (mark?.type === 'text' && toolMedia.test(mark.text)) last?.content.push(...toContent(media));
  return results;
}
