import { randomUUID } from 'node:crypto';
import {
  type Content,
  insist,
  type OtherMessage,
  onlyText,
  type Protocol,
  readCall,
  readTools,
  textOf,
} from './protocol.ts';

type Item = { id?: string } & (
  | { type?: 'message'; role: string; content: Content }
  | { type: 'function_call'; call_id: string; name: string; arguments: string }
  | { type: 'function_call_output'; call_id: string; output: Content }
  | { type: 'item_reference' | 'reasoning' }
);

interface Body {
  instructions?: string;
  input: Item[];
  tools?: { name: string; parameters?: { required?: string[] } }[];
}

/** The text of each message that has been given out, which a later request may name by its id alone. */
const given = new Map<string, string>();

export const responses: Protocol = {
  npm: '@ai-sdk/openai',
  path: /\/responses$/,
  read({ instructions, input, tools = [] }: Body) {
    const unanswered = new Set<string>();
    const messages = input.map((item) => readItem(item, unanswered));
    insist(unanswered.size === 0, `No output was found for the function calls ${[...unanswered]}.`);
    return {
      messages: instructions ? [{ role: 'system', text: instructions }, ...messages] : messages,
      ...readTools(tools.map(({ name, parameters }) => ({ name, schema: parameters }))),
    };
  },
  events(step) {
    const text = onlyText(step);
    const item = { type: 'message', id: `msg_${randomUUID()}`, role: 'assistant', content: [] };
    const done = { ...item, status: 'completed', content: [{ type: 'output_text', text, annotations: [] }] };
    const response = { id: `resp_${randomUUID()}`, created_at: 1, model: 'model' };
    const usage = { input_tokens: 10, output_tokens: 5, total_tokens: 15 };
    given.set(item.id, text);
    return [
      { type: 'response.created', response },
      { type: 'response.output_item.added', output_index: 0, item },
      { type: 'response.output_text.delta', item_id: item.id, output_index: 0, content_index: 0, delta: text },
      { type: 'response.output_item.done', output_index: 0, item: done },
      { type: 'response.completed', response: { ...response, status: 'completed', output: [done], usage } },
    ];
  },
};

function readItem(item: Item, unanswered: Set<string>): OtherMessage {
  switch (item.type) {
    case undefined:
    case 'message':
      return { role: item.role === 'developer' ? 'system' : item.role, text: textOf(item.content) };
    case 'function_call':
      insist(item.id === undefined || item.id.startsWith('fc'), `The id ${item.id} does not begin with "fc".`);
      unanswered.add(item.call_id);
      return { role: 'assistant', text: '', calls: [readCall(item.name, JSON.parse(item.arguments))] };
    case 'function_call_output':
      insist(unanswered.delete(item.call_id), `No function call was found for the output ${item.call_id}.`);
      return { role: 'tool', text: textOf(item.output) };
    default: {
      const text = given.get(item.id ?? '');
      insist(text !== undefined, `The ${item.type} with the id ${item.id} was not found.`);
      return { role: 'assistant', text };
    }
  }
}
