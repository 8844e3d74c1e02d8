import type { ChatCompletionChunk, ChatCompletionMessageToolCall } from 'openai/resources/chat/completions';
import type { CompletionUsage } from 'openai/resources/completions';
import type { Block, Call, Ending, EventWriter, Format, Head } from '../format/format.ts';
import { writeError } from '../format/openai.ts';
import { readChatCompletion } from './read.ts';

type FinishReason = ChatCompletionChunk.Choice['finish_reason'];

const finishReasons: Record<Ending['reason'], FinishReason> = { done: 'stop', calls: 'tool_calls', cut: 'length' };

/** OpenAI's Chat Completions API. Thinking goes in `reasoning_content`, which most clients of other vendors read. */
export const chatCompletions: Format = { read: readChatCompletion, error: writeError, whole, stream };

function whole(head: Head, blocks: Block[], { reason, tokens }: Ending): object {
  const joined = (type: 'text' | 'thought'): string =>
    blocks.map((block) => (block.type === type ? block.text : '')).join('');
  const calls = blocks.flatMap((block) => (block.type === 'call' ? toCall(block) : []));
  const message = {
    ...{ role: 'assistant', content: joined('text') || (calls.length > 0 ? null : ''), refusal: null },
    reasoning_content: joined('thought') || undefined,
    tool_calls: calls.length > 0 ? calls : undefined,
  };
  const choice = { index: 0, message, logprobs: null, finish_reason: finishReasons[reason] };
  return { ...envelope(head), object: 'chat.completion', choices: [choice], usage: toUsage(tokens) };
}

function stream(head: Head): EventWriter {
  let calls = 0;
  const chunk = (delta: object, finish_reason: FinishReason = null, usage?: CompletionUsage): string =>
    data({ ...envelope(head), object: 'chat.completion.chunk', choices: [{ index: 0, delta, finish_reason }], usage });
  return {
    start: () => chunk({ role: 'assistant', content: '' }),
    open: (block) => (block.type === 'call' ? chunk({ tool_calls: [{ index: calls++, ...toCall(block) }] }) : ''),
    add: ({ type, text }) => chunk(type === 'text' ? { content: text } : { reasoning_content: text }),
    close: () => '',
    ping: () => chunk({}),
    finish: (_, { reason, tokens }) => `${chunk({}, finishReasons[reason], toUsage(tokens))}data: [DONE]\n\n`,
    fail: (failure) => data(writeError(failure)),
  };
}

const data = (value: object): string => `data: ${JSON.stringify(value)}\n\n`;

const envelope = ({ id, model, createdAt }: Head): object => ({ id: `chatcmpl-${id}`, created: createdAt, model });

const toCall = ({ id, name, input, freeform }: Call): ChatCompletionMessageToolCall =>
  freeform !== undefined
    ? { id, type: 'custom', custom: { name, input: freeform } }
    : { id, type: 'function', function: { name, arguments: input } };

const toUsage = ({ input, cached, output, thinking }: Ending['tokens']): CompletionUsage => ({
  prompt_tokens: input,
  completion_tokens: output,
  total_tokens: input + output,
  prompt_tokens_details: { cached_tokens: cached },
  completion_tokens_details: { reasoning_tokens: thinking },
});
