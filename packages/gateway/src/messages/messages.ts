import type { RawMessageStreamEvent, StopReason, Usage } from '@anthropic-ai/sdk/resources/messages';
import type { ErrorType } from '@anthropic-ai/sdk/resources/shared';
import type { Failure } from '../format/failure.ts';
import { type Block, type Ending, type Format, type Head, namedEvent } from '../format/format.ts';
import { readMessages } from './read.ts';

const stopReasons: Record<Ending['reason'], StopReason> = { done: 'end_turn', calls: 'tool_use', cut: 'max_tokens' };

const errorTypes: Record<number, ErrorType | 'request_too_large'> = {
  401: 'authentication_error',
  403: 'permission_error',
  404: 'not_found_error',
  413: 'request_too_large',
  429: 'rate_limit_error',
  503: 'overloaded_error',
  504: 'timeout_error',
};

/** Clients expect one on every thought. It proves nothing, and is not read when it comes back. */
const signature = 'YWd5';

const event = (type: RawMessageStreamEvent['type'] | 'ping', fields: object = {}): string =>
  namedEvent({ type, ...fields });

/** Anthropic's Messages API. */
export const messages: Format = {
  read: readMessages,
  error: writeError,
  whole: (head, blocks, ending) => ({
    ...emptyMessage(head),
    content: blocks.map(toBlock),
    ...whyEnded(ending),
    usage: toUsage(ending.tokens),
  }),
  stream: (head) => ({
    start: () => event('message_start', { message: emptyMessage(head) }),
    open: (block, index) =>
      event('content_block_start', {
        index,
        content_block: toBlock(block.type === 'call' ? { ...block, input: '{}' } : block),
      }),
    add: ({ type, text }, index) =>
      delta(index, type === 'text' ? { type: 'text_delta', text } : { type: 'thinking_delta', thinking: text }),
    close: (block, index) =>
      (block.type === 'call' ? delta(index, { type: 'input_json_delta', partial_json: block.input }) : '') +
      (block.type === 'thought' ? delta(index, { type: 'signature_delta', signature }) : '') +
      event('content_block_stop', { index }),
    ping: () => event('ping'),
    finish: (_, ending) =>
      event('message_delta', { delta: whyEnded(ending), usage: toUsage(ending.tokens) }) + event('message_stop'),
    fail: (failure) => namedEvent(writeError(failure)),
  }),
};

type Delta = Extract<RawMessageStreamEvent, { type: 'content_block_delta' }>['delta'];

const delta = (index: number, delta: Partial<Delta>): string => event('content_block_delta', { index, delta });

const whyEnded = ({ reason, stopSequence }: Ending): object => ({
  stop_reason: stopSequence ? 'stop_sequence' : stopReasons[reason],
  stop_sequence: stopSequence ?? null,
});

const emptyMessage = ({ id, model, inputTokens }: Head): object => ({
  ...{ id: `msg_${id}`, type: 'message', role: 'assistant', model, content: [] },
  ...{ stop_reason: null, stop_sequence: null, usage: { input_tokens: inputTokens, output_tokens: 0 } },
});

function toBlock(block: Block): object {
  if (block.type === 'call')
    return { type: 'tool_use', id: block.id, name: block.name, input: JSON.parse(block.input) };
  return block.type === 'text'
    ? { type: 'text', text: block.text }
    : { type: 'thinking', thinking: block.text, signature: block.text && signature };
}

const toUsage = ({ input, cached, output }: Ending['tokens']): Partial<Usage> => ({
  input_tokens: input - cached,
  cache_read_input_tokens: cached,
  cache_creation_input_tokens: 0,
  output_tokens: output,
});

function writeError({ status, message }: Failure): { type: 'error'; error: object } {
  const type = errorTypes[status] ?? (status < 500 ? 'invalid_request_error' : 'api_error');
  return { type: 'error', error: { type, message } };
}
