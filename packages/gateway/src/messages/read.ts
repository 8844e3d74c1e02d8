import type { Part } from '@opencode-agy/chat';
import * as z from 'zod/mini';
import type { Item, Prompt } from '../format/format.ts';
import { flag, jsonObject, listOrString, parse, text, textOf } from '../format/parse.ts';

const blocks = listOrString(z.looseObject({ type: z.string() }), (text) => ({ type: 'text', text }));
const outputFormat = z.nullish(z.object({ schema: z.nullish(jsonObject) }));
const tool = z.object({ type: text, name: text, description: text, input_schema: z.nullish(jsonObject) });

const request = z.object({
  model: z.string(),
  stream: flag,
  system: z.optional(blocks),
  messages: z.array(z.object({ role: z.string(), content: blocks })),
  tools: z.nullish(z.array(tool)),
  tool_choice: z.nullish(z.object({ type: text, name: text })),
  thinking: z.nullish(z.object({ type: text, display: text, budget_tokens: z.nullish(z.number()) })),
  output_config: z.nullish(z.object({ effort: text, format: outputFormat })),
  output_format: outputFormat,
  stop_sequences: z.nullish(z.array(z.string())),
});

const textBlock = z.object({ text: z.string() });
const toolUse = z.object({ id: z.string(), name: z.string(), input: z.optional(z.unknown()) });
const toolResult = z.object({ tool_use_id: z.string(), content: z.optional(blocks), is_error: flag });
const toolReference = z.object({ tool_name: z.string() });
const searchResult = z.object({ title: text, source: text, content: blocks });
const file = z.object({
  title: text,
  context: text,
  source: z.object({ type: text, media_type: text, data: text, url: text, content: z.optional(blocks) }),
});

type ContentBlock = z.infer<typeof blocks>[number];

export function readMessages(body: unknown): Prompt {
  const { model, stream, system = [], messages, tools, thinking, ...rest } = parse(request, body);
  const instructions = readParts(system, ['system']).filter((part) => !isBillingLine(part));
  const offered = (tools ?? []).filter(({ name }) => name !== 'DeferredToolPlaceholder');
  const isClients = ({ type }: z.infer<typeof tool>): boolean => !type || type === 'custom';
  return {
    model,
    effort: rest.output_config?.effort ?? effortFor(thinking?.budget_tokens),
    isStreamed: stream === true,
    showsThinking: Boolean(thinking) && thinking?.type !== 'disabled' && thinking?.display !== 'omitted',
    items: [
      { type: 'system', text: textOf(instructions) },
      ...messages.flatMap(({ role, content }, place) => readMessage(role, content, ['messages', place, 'content'])),
    ],
    tools: offered.filter(isClients).map(({ name, description, input_schema }) => ({
      name: parse(z.string(), name, ['tools', 'name']),
      description: description ?? undefined,
      inputSchema: input_schema ?? { type: 'object' },
    })),
    serverTools: offered.filter((tool) => !isClients(tool)).map(({ type }) => type ?? ''),
    toolChoice: readToolChoice(rest.tool_choice),
    jsonSchema: (rest.output_config?.format ?? rest.output_format)?.schema ?? undefined,
    stopSequences: rest.stop_sequences ?? undefined,
  };
}

function readMessage(role: string, content: ContentBlock[], path: PropertyKey[]): Item[] {
  if (role !== 'user' && role !== 'assistant') return [{ type: 'system', text: textOf(readParts(content, path)) }];
  const parts: Part[] = [];
  const items = content.flatMap((block, place): Item | Item[] => {
    const at = [...path, place];
    if (block.type === 'tool_use') return { type: 'call', input: {}, ...parse(toolUse, block, at) };
    if (block.type === 'tool_result') {
      const { tool_use_id: id, content = [], is_error } = parse(toolResult, block, at);
      return { type: 'result', id, parts: readParts(content, [...at, 'content']), isError: is_error === true };
    }
    if (role === 'user') parts.push(...readBlock(block, at));
    else if (block.type === 'text') return { type: 'assistant', text: parse(textBlock, block, at).text };
    return [];
  });
  return parts.length > 0 ? [...items, { type: 'user', parts }] : items;
}

const readParts = (content: ContentBlock[], path: PropertyKey[]): Part[] =>
  content.flatMap((block, place) => readBlock(block, [...path, place]));

function readBlock(block: ContentBlock, at: PropertyKey[]): Part[] {
  switch (block.type) {
    case 'text':
      return [{ type: 'text', text: parse(textBlock, block, at).text }];
    case 'tool_reference':
      return [{ type: 'text', text: `The tool ${parse(toolReference, block, at).tool_name} is now available.` }];
    case 'search_result': {
      const { title, source, content } = parse(searchResult, block, at);
      return [...lines(title, source), ...readParts(content, [...at, 'content'])];
    }
    case 'image':
    case 'document':
      return readFile(parse(file, block, at), at);
    default:
      return [{ type: 'withheld', filename: block.type, isImage: false }];
  }
}

function readFile({ title, context, source }: z.infer<typeof file>, at: PropertyKey[]): Part[] {
  if (source.type === 'text') return lines(title, context, source.data);
  if (source.content) return [...lines(title, context), ...readParts(source.content, [...at, 'source', 'content'])];
  if (source.data && source.media_type)
    return [
      ...lines(context),
      { type: 'file', mediaType: source.media_type, filename: title ?? undefined, data: source.data },
    ];
  return [{ type: 'withheld', filename: title ?? source.url?.slice(0, 200), isImage: false, isLink: !!source.url }];
}

const lines = (...texts: z.infer<typeof text>[]): Part[] =>
  texts.flatMap((text) => (text ? { type: 'text', text } : []));

/** Claude Code passes this header as a block of the system prompt, and changes it from call to call. */
const isBillingLine = (part: Part): boolean =>
  part.type === 'text' && /^x-anthropic-billing-header:.*$/.test(part.text);

function effortFor(budgetTokens?: number | null): string | undefined {
  if (!budgetTokens) return undefined;
  return budgetTokens <= 4096 ? 'low' : budgetTokens < 16_000 ? 'medium' : 'high';
}

function readToolChoice(choice: z.infer<typeof request>['tool_choice']): Prompt['toolChoice'] {
  if (choice?.type === 'none') return 'none';
  return choice?.type === 'any' || choice?.type === 'tool' ? { required: choice.name ?? true } : undefined;
}
