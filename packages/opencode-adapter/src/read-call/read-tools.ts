import type { LanguageModelV3Prompt, LanguageModelV3ToolResultOutput } from '@ai-sdk/provider';
import type { Content, HostTools, ToolResult } from '@opencode-agy/engine';
import { toContent } from '../history/to-content.ts';
import { cardTool, permissionTool } from '../host.ts';
import type { Runtime } from '../runtime.ts';
import type { Call } from './read-call.ts';
import { isToolMedia } from './read-history.ts';

const ours = [permissionTool, cardTool, 'agy', 'agy_status', 'agy_open', 'open_agy_session'];
/** The hosts' own tools that agy has one of its own for. */
const agyHasToo =
  /^(bash|shell|read|write|edit|multiedit|patch|apply_patch|glob|grep|list|webfetch|websearch|question|todowrite|todoread|task|subagent)$/;

/** The caller's tools that agy is offered, under the option `tools`. */
export function toolsToRelay({ options }: Runtime, call: Call): HostTools | undefined {
  if (options.tools === 'agy' || call.kind !== 'chat') return undefined;
  const lean = options.tools === 'opencode';
  const isWithheld = (name: string): boolean => ours.includes(name) || (!lean && agyHasToo.test(name));
  const list = call.tools.flatMap((tool) =>
    tool.type !== 'function' || (call.hostVersion && isWithheld(tool.name))
      ? []
      : { name: tool.name, description: tool.description, inputSchema: tool.inputSchema },
  );
  return lean || list.length > 0 ? { list, lean } : undefined;
}

/** The result of a relayed call, from the host's next prompt. */
export function relayedResult(prompt: LanguageModelV3Prompt, callId: string): ToolResult {
  for (let place = prompt.length - 1; place >= 0; place--) {
    const message = prompt[place];
    const results = message?.role === 'tool' ? message.content.filter((part) => part.type === 'tool-result') : [];
    const result = results.find((part) => part.toolCallId === callId);
    if (!result) continue;
    const next = prompt[place + 1];
    // The hosts move images out of the results, into one message that does not say whose they are.
    const media =
      result === results.at(-1) && next?.role === 'user' && isToolMedia(next.content) ? next.content.slice(1) : [];
    const { output } = result;
    const isError =
      output.type.startsWith('error') ||
      output.type === 'execution-denied' ||
      (output.type === 'text' && output.value.startsWith('{"error":{'));
    return { content: [...contentOf(output), ...toContent(media, true, () => {})], isError };
  }
  return { content: [{ type: 'text', text: 'The host gave no result for this call.' }], isError: true };
}

function contentOf(output: LanguageModelV3ToolResultOutput): Content[] {
  if (output.type === 'execution-denied')
    return [{ type: 'text', text: `The user denied this call. ${output.reason ?? ''}` }];
  if (output.type !== 'content')
    return [{ type: 'text', text: typeof output.value === 'string' ? output.value : JSON.stringify(output.value) }];
  return output.value.flatMap((part) => {
    if (part.type === 'text') return { type: 'text', text: part.text };
    if ('data' in part)
      return toContent([{ type: 'file', mediaType: part.mediaType, data: part.data }], true, () => {});
    return { type: 'text', text: 'url' in part ? part.url : '[a part that cannot be passed on]' };
  });
}
