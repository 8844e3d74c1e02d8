import { badRequest } from '../format/failure.ts';
import type { Call, Prompt, Tool } from '../format/format.ts';

/** The client's tools, by the one name that agy knows each by. */
export type Offer = Map<string, Tool>;

export function offerTools({ tools, serverTools, toolChoice }: Prompt, notice: (text: string) => void): Offer {
  if (toolChoice === 'none') return new Map();
  if (serverTools.length > 0) {
    const lacking = `The gateway does not have the server tool ${[...new Set(serverTools)].join(', ').slice(0, 200)}`;
    const required = toolChoice?.required;
    const isRequired = typeof required === 'string' && !tools.some(({ name }) => name === required);
    // A client would pass off the model's own words as the tool's findings.
    if (tools.length === 0 || isRequired) throw badRequest(`${lacking}. Use a tool that the client runs itself.`);
    notice(`${lacking}, so the model is not offered it.`);
  }
  return new Map(tools.map((tool) => [tool.namespace ? `${tool.namespace}__${tool.name}` : tool.name, tool]));
}

export function toCall(offer: Offer, call: { id: string; name: string; input: object }): Call {
  const { name = call.name, namespace, isFreeform } = offer.get(call.name) ?? {};
  const text = isFreeform && 'input' in call.input ? call.input.input : undefined;
  const input = typeof text === 'string' ? text : JSON.stringify(call.input);
  return { type: 'call', id: call.id, name, namespace, isFreeform, input };
}
