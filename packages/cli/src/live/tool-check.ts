import { resolveAccount } from '@opencode-agy/engine';
import type { Finding } from '../terminal/findings.ts';
import type { LiveChat } from './live-chat.ts';
import { passed, unknown, weakened } from './live-results.ts';

const tool = { name: 'secret_word', description: 'Gives a word.', inputSchema: { type: 'object', properties: {} } };
const word = 'thimble';

/** A call reaches us only if agy names its conversation in it. There is no check where agy never gets such tools. */
export async function checkTools(chat: LiveChat, name: string): Promise<Finding[]> {
  const { engine } = chat.chats;
  const account = resolveAccount(engine.config, chat.account);
  if (!account.automation || (await engine.chooseTransport({ account })) !== 'acp') return [];
  let hasArrived = false;
  const { text, ms } = await chat.send({
    prompt: `Call the tool ${tool.name} once, and reply only with what it gives. If it gives an error, reply only: refused`,
    tools: { list: [tool], lean: false },
    callTool({ respond }) {
      hasArrived = true;
      respond({ content: [{ type: 'text', text: word }], isError: false });
    },
  });
  if (text.includes(word)) return [passed(name, "a call names its conversation, and the client's result arrives", ms)];
  if (!hasArrived && !text.includes('refused')) return [unknown(name, 'agy did not call the tool')];
  const detail = hasArrived ? "the tool's result did not reach the model" : "agy's call did not reach its chat";
  return [weakened(name, detail, 'The option "tools" and the gateway depend on that.')];
}
