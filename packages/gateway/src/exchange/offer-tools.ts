import { oneLine } from '@opencode-agy/engine';
import { badRequest } from '../format/failure.ts';
import type { Call, Prompt, Tool } from '../format/format.ts';

/** The client's tools, by the one name that agy knows each by. */
export type Offer = Map<string, Tool>;

export function offerTools({ tools, serverTools, toolChoice }: Prompt, notice: (text: string) => void): Offer {
  if (toolChoice === 'none') return new Map();
  const required = toolChoice?.required;
  // agy cannot be made to pick a tool, so it gets no others than those that are named.
  const named = typeof required === 'string' ? [required] : toolChoice?.allowed;
  const offered = named ? tools.filter(({ name }) => named.includes(name)) : tools;
  if (serverTools.length > 0) {
    const lacking = `The gateway does not have the server tool ${[...new Set(serverTools)].join(', ').slice(0, 200)}`;
    // A client would pass off the model's own words as the tool's findings.
    if (offered.length === 0) throw badRequest(`${lacking}. Use a tool that the client runs itself.`);
    notice(`${lacking}, so the model is not offered it.`);
  }
  if (required && offered.length === 0) {
    const tool = required === true ? 'a tool' : `the tool "${oneLine(required)}"`;
    throw badRequest(`tool_choice requires ${tool}, which is not in the request's tools.`);
  }
  return new Map(offered.map((tool) => [tool.namespace ? `${tool.namespace}__${tool.name}` : tool.name, tool]));
}

/** What it takes to write a call. The definitions are most of a request, and need not be kept with its answer. */
export type ToolNames = Map<string, Pick<Tool, 'name' | 'namespace' | 'isFreeform'>>;

export const namesOf = (offer: Offer): ToolNames =>
  new Map([...offer].map(([id, { name, namespace, isFreeform }]) => [id, { name, namespace, isFreeform }]));

export function toCall(tools: ToolNames, call: { id: string; name: string; input: object }): Call {
  const { name = call.name, namespace, isFreeform } = tools.get(call.name) ?? {};
  const input = JSON.stringify(call.input);
  const text = 'input' in call.input && typeof call.input.input === 'string' ? call.input.input : input;
  return { type: 'call', id: call.id, name, namespace, input, freeform: isFreeform ? text : undefined };
}
