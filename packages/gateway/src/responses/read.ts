import type { Part } from '@opencode-agy/chat';
import * as z from 'zod/mini';
import { badRequest } from '../format/failure.ts';
import type { Item, Prompt, Tool } from '../format/format.ts';
import { readSchema, readTool, readToolChoice, toolFields } from '../format/openai.ts';
import { fileFromUrl, flag, jsonObject, listOrString, parse, text, textOf } from '../format/parse.ts';

const part = z.object({ type: z.string(), text, refusal: text, image_url: text, filename: text, file_data: text });
const parts = listOrString(part, (text) => ({ type: 'input_text', text }));
const tools = z.nullish(z.array(z.looseObject({ type: z.string() })));

const request = z.object({
  model: z.string(),
  stream: flag,
  instructions: text,
  input: listOrString(z.looseObject({ type: text }), (content) => ({ role: 'user', content })),
  previous_response_id: text,
  conversation: z.optional(z.unknown()),
  tools,
  tool_choice: z.optional(z.unknown()),
  reasoning: z.nullish(z.object({ effort: text, summary: text })),
  text: z.nullish(z.object({ format: z.nullish(z.object({ type: text, schema: z.nullish(jsonObject) })) })),
});

const message = z.object({ role: z.string(), content: parts });
const call = z.object({ call_id: z.string(), name: z.string(), arguments: text, input: text });
const output = z.object({ call_id: z.string(), output: parts });
const tool = z.object(toolFields);
const namespace = z.object({ name: z.string(), tools });

const notStored = (field: string): Error =>
  badRequest(`"${field}" is not supported, because the gateway stores no responses. Send the whole chat in "input".`);

export function readResponse(body: unknown): Prompt {
  const { model, stream, instructions, input, reasoning, ...rest } = parse(request, body);
  if (rest.previous_response_id) throw notStored('previous_response_id');
  if (rest.conversation) throw notStored('conversation');
  const offered = (rest.tools ?? []).flatMap((tool, place) => readTools(tool, ['tools', place]));
  return {
    model,
    effort: reasoning?.effort ?? undefined,
    isStreamed: stream === true,
    showsThinking: Boolean(reasoning?.summary) && reasoning?.summary !== 'none',
    items: [{ type: 'system', text: instructions ?? '' }, ...input.flatMap(readItem)],
    tools: offered.filter((tool) => typeof tool !== 'string'),
    serverTools: offered.filter((tool) => typeof tool === 'string'),
    toolChoice: readToolChoice(rest.tool_choice),
    jsonSchema: readSchema(rest.text?.format?.type, rest.text?.format?.schema),
  };
}

function readItem(item: { type?: string | null }, place: number): Item | Item[] {
  const at = ['input', place];
  switch (item.type ?? 'message') {
    case 'message': {
      const { role, content } = parse(message, item, at);
      if (role === 'user') return { type: 'user', parts: content.map(readPart) };
      return { type: role === 'assistant' ? role : 'system', text: textOf(content.map(readPart)) };
    }
    case 'function_call':
    case 'custom_tool_call': {
      const { call_id: id, name, ...given } = parse(call, item, at);
      return { type: 'call', id, name, input: given.arguments ?? given.input };
    }
    case 'function_call_output':
    case 'custom_tool_call_output': {
      const result = parse(output, item, at);
      return { type: 'result', id: result.call_id, parts: result.output.map(readPart), isError: false };
    }
    case 'item_reference':
      throw notStored('item_reference');
    default:
      return [];
  }
}

function readPart({ type, text, refusal, image_url, filename, file_data }: z.infer<typeof part>): Part {
  const said = text ?? refusal;
  if (typeof said === 'string') return { type: 'text', text: said };
  return image_url ? fileFromUrl(image_url) : fileFromUrl(file_data, filename ?? type);
}

/** A string is the type of a server tool. */
function readTools(given: { type: string }, at: PropertyKey[]): (Tool | string)[] {
  const { type } = given;
  if (type === 'function' || type === 'custom') return [readTool(parse(tool, given, at), type === 'custom')];
  if (type !== 'namespace') return [type];
  const group = parse(namespace, given, at);
  return (group.tools ?? [])
    .flatMap((member, place) => readTools(member, [...at, 'tools', place]))
    .map((member) => (typeof member === 'string' ? member : { ...member, namespace: group.name }));
}
