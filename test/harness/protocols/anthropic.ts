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

type Block =
  | { type: 'text'; text: string }
  | { type: 'tool_use'; id: string; name: string; input: unknown }
  | { type: 'tool_result'; tool_use_id: string; content: Content };

interface Body {
  system?: Content;
  messages: { role: string; content: string | Block[] }[];
  tools?: { name: string; input_schema?: { required?: string[] } }[];
}

export const anthropic: Protocol = {
  npm: '@ai-sdk/anthropic',
  path: /\/messages$/,
  read({ system, messages, tools = [] }: Body) {
    const blocks = messages.flatMap(({ role, content }) => {
      insist(content.length > 0, `A message of the ${role} is empty.`);
      const list: Block[] = typeof content === 'string' ? [{ type: 'text', text: content }] : content;
      return list.map((block) => ({ role, block }));
    });
    insist(messages.at(-1)?.role === 'user', 'The conversation must end with a message of the user.');
    checkPairs(blocks.map(({ block }) => block));
    return {
      messages: [{ role: 'system', text: textOf(system) }, ...blocks.map(({ role, block }) => readBlock(role, block))],
      ...readTools(tools.map(({ name, input_schema }) => ({ name, schema: input_schema }))),
    };
  },
  events(step) {
    const usage = { input_tokens: 10, output_tokens: 5 };
    const message = { id: 'msg_other', type: 'message', role: 'assistant', model: 'model', content: [], usage };
    return [
      { type: 'message_start', message },
      { type: 'content_block_start', index: 0, content_block: { type: 'text', text: '' } },
      { type: 'content_block_delta', index: 0, delta: { type: 'text_delta', text: onlyText(step) } },
      { type: 'content_block_stop', index: 0 },
      { type: 'message_delta', delta: { stop_reason: 'end_turn' }, usage },
      { type: 'message_stop' },
    ];
  },
};

/** Nothing may come between a message's calls and their results. */
function checkPairs(blocks: Block[]): void {
  const used = new Set<string>();
  const unanswered = new Set<string>();
  const allAnswered = () => insist(unanswered.size === 0, `No tool_result comes right after ${[...unanswered]}.`);
  for (const block of blocks) {
    if (block.type === 'tool_use') {
      insist(/^[\w-]+$/.test(block.id) && !used.has(block.id), `The id ${block.id} is not valid, or not unique.`);
      used.add(block.id);
      unanswered.add(block.id);
    } else if (block.type === 'tool_result')
      insist(unanswered.delete(block.tool_use_id), `The tool_result ${block.tool_use_id} follows no tool_use.`);
    else allAnswered();
  }
  allAnswered();
}

function readBlock(role: string, block: Block): OtherMessage {
  if (block.type === 'tool_use') return { role, text: '', calls: [readCall(block.name, block.input)] };
  if (block.type === 'tool_result') return { role: 'tool', text: textOf(block.content) };
  // Thinking and the server's own tools must come from this server, which gives out neither.
  insist(block.type === 'text', `The ${block.type} block is not one of ours.`);
  insist(block.text.trim(), 'A text block is blank.');
  return { role, text: block.text };
}
