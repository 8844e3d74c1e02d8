import type { ResponseOutputItem, ResponseStreamEvent, ResponseUsage } from 'openai/resources/responses/responses';
import type { Failure } from '../format/failure.ts';
import { type Block, type Ending, type EventWriter, type Format, type Head, namedEvent } from '../format/format.ts';
import { writeError } from '../format/openai.ts';
import { readResponse } from './read.ts';

/** OpenAI's Responses API. */
export const responses: Format = {
  ...{ read: readResponse, error: writeError, whole },
  stream: (head) => stream(head, codeOf),
};

/** Codex either hides the message or sends the request again, for most statuses and for every code but this one. */
export const responsesForCodex: Format = {
  ...responses,
  stream: (head) => stream(head, () => 'invalid_prompt'),
  failsInStream: true,
};

function codeOf(failure: Failure): string | null {
  const { type, code } = writeError(failure).error;
  return type === 'server_error' ? type : failure.status === 400 ? 'invalid_prompt' : code;
}

function whole(head: Head, blocks: Block[], { reason, tokens }: Ending): object {
  return {
    ...started(head),
    status: reason === 'cut' ? 'incomplete' : 'completed',
    incomplete_details: reason === 'cut' ? { reason: 'max_output_tokens' } : null,
    output: blocks.map((block, index) => toItem(block, itemId(head, index), 'completed')),
    usage: toUsage(tokens),
  };
}

function stream(head: Head, codeOf: (failure: Failure) => string | null): EventWriter {
  let sequence = 0;
  const event = (type: ResponseStreamEvent['type'], fields: object): string =>
    namedEvent({ type, ...{ sequence_number: sequence++ }, ...fields });
  const inText = (index: number): object => ({ item_id: itemId(head, index), output_index: index, content_index: 0 });
  const inThought = (index: number): object => ({
    item_id: itemId(head, index),
    output_index: index,
    summary_index: 0,
  });

  function closeContent(block: Block, index: number): string {
    if (block.type === 'call') {
      const at = { item_id: itemId(head, index), output_index: index };
      const input = block.freeform ?? block.input;
      const { name } = block;
      return block.freeform !== undefined
        ? event('response.custom_tool_call_input.delta', { ...at, delta: input }) +
            event('response.custom_tool_call_input.done', { ...at, input })
        : event('response.function_call_arguments.delta', { ...at, delta: input }) +
            event('response.function_call_arguments.done', { ...at, name, arguments: input });
    }
    const { text } = block;
    return block.type === 'text'
      ? event('response.output_text.done', { ...inText(index), text, logprobs: [] }) +
          event('response.content_part.done', { ...inText(index), part: outputText(text) })
      : event('response.reasoning_summary_text.done', { ...inThought(index), text }) +
          event('response.reasoning_summary_part.done', { ...inThought(index), part: summaryText(text) });
  }

  return {
    start: () => event('response.created', { response: started(head) }),
    open(block, index) {
      const item = toItem(block, itemId(head, index), 'in_progress');
      const added = event('response.output_item.added', { output_index: index, item });
      if (block.type === 'call') return added;
      return block.type === 'text'
        ? added + event('response.content_part.added', { ...inText(index), part: outputText('') })
        : added + event('response.reasoning_summary_part.added', { ...inThought(index), part: summaryText('') });
    },
    add: ({ type, text: delta }, index) =>
      type === 'text'
        ? event('response.output_text.delta', { ...inText(index), delta, logprobs: [] })
        : event('response.reasoning_summary_text.delta', { ...inThought(index), delta }),
    close: (block, index) =>
      closeContent(block, index) +
      event('response.output_item.done', {
        output_index: index,
        item: toItem(block, itemId(head, index), 'completed'),
      }),
    ping: () => event('response.in_progress', { response: started(head) }),
    finish: (blocks, ending) =>
      event(ending.reason === 'cut' ? 'response.incomplete' : 'response.completed', {
        response: whole(head, blocks, ending),
      }),
    fail: (failure) =>
      event('response.failed', {
        response: { ...started(head), status: 'failed', error: { code: codeOf(failure), message: failure.message } },
      }),
  };
}

const started = ({ id, model, createdAt }: Head): object => ({
  ...{ id: `resp_${id}`, object: 'response', created_at: createdAt, model, status: 'in_progress' },
  ...{ output: [], error: null, incomplete_details: null, store: false },
});

const itemId = ({ id }: Head, index: number): string => `item_${id}_${index}`;
const outputText = (text: string) => ({ type: 'output_text' as const, text, annotations: [] });
const summaryText = (text: string) => ({ type: 'summary_text' as const, text });

/** An item that is in progress is empty, and its content follows as deltas. */
function toItem(block: Block, id: string, status: 'in_progress' | 'completed'): ResponseOutputItem {
  const isWhole = status === 'completed';
  if (block.type === 'call') {
    const call = { id, call_id: block.id, name: block.name, namespace: block.namespace, status };
    const input = isWhole ? (block.freeform ?? block.input) : '';
    return block.freeform !== undefined
      ? { type: 'custom_tool_call', ...call, input }
      : { type: 'function_call', ...call, arguments: input };
  }
  return block.type === 'text'
    ? { type: 'message', id, role: 'assistant', status, content: isWhole ? [outputText(block.text)] : [] }
    : { type: 'reasoning', id, summary: isWhole ? [summaryText(block.text)] : [] };
}

const toUsage = ({ input, cached, output, thinking }: Ending['tokens']): ResponseUsage => ({
  input_tokens: input,
  input_tokens_details: { cached_tokens: cached, cache_write_tokens: 0 },
  output_tokens: output,
  output_tokens_details: { reasoning_tokens: thinking },
  total_tokens: input + output,
});
