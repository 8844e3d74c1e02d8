import type { Part } from '@opencode-agy/chat';
import * as z from 'zod/mini';
import { badRequest } from '../format/failure.ts';
import type { Item, Prompt } from '../format/format.ts';
import { readSchema, readTool, readToolChoice, toolFields } from '../format/openai.ts';
import { fileFromUrl, flag, jsonObject, listOrString, parse, text, textOf } from '../format/parse.ts';

const part = z.object({
  type: z.string(),
  text,
  refusal: text,
  image_url: z.nullish(z.object({ url: text })),
  file: z.nullish(z.object({ filename: text, file_data: text })),
});

const toolCall = z.object({
  id: z.string(),
  function: z.nullish(z.object({ name: z.string(), arguments: text })),
  custom: z.nullish(z.object({ name: z.string(), input: text })),
});

const message = z.object({
  role: z.string(),
  content: z.optional(listOrString(part, (text) => ({ type: 'text', text }))),
  tool_calls: z.nullish(z.array(toolCall)),
  tool_call_id: text,
});

const tool = z.nullish(z.object(toolFields));

const request = z.object({
  model: z.string(),
  stream: flag,
  n: z.nullish(z.number()),
  messages: z.array(message),
  tools: z.nullish(z.array(z.object({ type: z.string(), function: tool, custom: tool }))),
  functions: z.nullish(z.array(z.unknown())),
  tool_choice: z.optional(z.unknown()),
  web_search_options: z.nullish(jsonObject),
  reasoning_effort: text,
  stop: z.optional(listOrString(z.string(), (text) => text)),
  response_format: z.nullish(
    z.object({ type: text, json_schema: z.nullish(z.object({ schema: z.nullish(jsonObject) })) }),
  ),
});

export function readChatCompletion(body: unknown): Prompt {
  const { model, stream, n, messages, tools, response_format: format, ...rest } = parse(request, body);
  if ((n ?? 1) !== 1) throw badRequest(`"n" must be 1, got ${n}. agy gives one answer.`);
  if (rest.functions?.length) throw badRequest('"functions" is not supported. Send them as "tools".');
  return {
    model,
    effort: rest.reasoning_effort ?? undefined,
    isStreamed: stream === true,
    showsThinking: true,
    items: messages.flatMap(readMessage),
    tools: (tools ?? []).flatMap((tool) =>
      tool.function ? readTool(tool.function, false) : tool.custom ? readTool(tool.custom, true) : [],
    ),
    serverTools: [
      ...(tools ?? []).flatMap((tool) => (tool.function || tool.custom ? [] : tool.type)),
      ...(rest.web_search_options ? ['web_search'] : []),
    ],
    toolChoice: readToolChoice(rest.tool_choice),
    jsonSchema: readSchema(format?.type, format?.json_schema?.schema),
    stopSequences: rest.stop,
  };
}

function readMessage({ role, content = [], tool_calls, tool_call_id }: z.infer<typeof message>, place: number): Item[] {
  const parts = content.map(readPart);
  if (role === 'user') return [{ type: 'user', parts }];
  if (role === 'tool') {
    const id = parse(z.string(), tool_call_id, ['messages', place, 'tool_call_id']);
    return [{ type: 'result', id, parts, isError: false }];
  }
  if (role !== 'assistant') return [{ type: 'system', text: textOf(parts) }];
  const calls = (tool_calls ?? []).map(
    ({ id, function: called, custom }): Item => ({
      ...{ type: 'call', id, name: (called ?? custom)?.name ?? '' },
      input: called?.arguments ?? custom?.input,
    }),
  );
  return [{ type: 'assistant', text: textOf(parts) }, ...calls];
}

function readPart({ type, text, refusal, image_url, file }: z.infer<typeof part>): Part {
  if (type === 'text' || type === 'refusal') return { type: 'text', text: text ?? refusal ?? '' };
  return image_url ? fileFromUrl(image_url.url) : fileFromUrl(file?.file_data, file?.filename ?? type);
}
