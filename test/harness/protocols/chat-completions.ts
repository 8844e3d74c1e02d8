import { randomUUID } from 'node:crypto';
import { type Call, type Content, insist, type Protocol, readCall, readTools, textOf } from './protocol.ts';

interface Body {
  messages: {
    role: string;
    content: Content;
    tool_calls?: { id: string; function: { name: string; arguments: string } }[];
    tool_call_id?: string;
  }[];
  tools?: { function: { name: string; parameters?: { required?: string[] } } }[];
}

export const chatCompletions: Protocol = {
  npm: '@ai-sdk/openai-compatible',
  path: /\/chat\/completions$/,
  read({ messages, tools = [] }: Body) {
    check(messages);
    return {
      messages: messages.map(({ role, content, tool_calls }) => ({
        role,
        text: textOf(content),
        calls: tool_calls?.map((call) => readCall(call.function.name, JSON.parse(call.function.arguments))),
      })),
      ...readTools(tools.map(({ function: { name, parameters } }) => ({ name, schema: parameters }))),
    };
  },
  events(step) {
    const isText = typeof step === 'string';
    const delta = isText ? { content: step } : { tool_calls: [step].flat().map(toToolCall) };
    return [
      { choices: [{ index: 0, delta: { role: 'assistant', ...delta } }] },
      {
        choices: [{ index: 0, delta: {}, finish_reason: isText ? 'stop' : 'tool_calls' }],
        usage: { prompt_tokens: 10, completion_tokens: 5, total_tokens: 15 },
      },
      '[DONE]',
    ];
  },
};

function check(messages: Body['messages']): void {
  const unanswered = new Set<string>();
  const allAnswered = () => insist(unanswered.size === 0, `No tool message follows the calls ${[...unanswered]}.`);
  for (const { role, content, tool_calls = [], tool_call_id = '' } of messages) {
    if (role === 'tool') insist(unanswered.delete(tool_call_id), `The tool message ${tool_call_id} follows no call.`);
    else allAnswered();
    insist(typeof content === 'string' || content?.length || tool_calls.length, `A message of the ${role} is empty.`);
    for (const { id } of tool_calls) {
      insist(id.length <= 40, `The id ${id} is too long.`);
      unanswered.add(id);
    }
  }
  allAnswered();
}

function toToolCall({ tool, input }: Call, index: number) {
  const id = `call_${randomUUID().slice(0, 23)}`;
  return { index, id, type: 'function', function: { name: tool, arguments: JSON.stringify(input) } };
}
