import { setTimeout as sleep } from 'node:timers/promises';
import { resolveAccount } from '@opencode-agy/engine';
import type { Finding } from '../terminal/findings.ts';
import type { LiveChat } from './live-chat.ts';
import { passed, weakened } from './live-results.ts';

const answerWithinMs = 3000;

/** To be run while agy waits for a verdict: it has then acted on the prompt, and the prompt is surely open. */
export async function checkOpenPrompt(chat: LiveChat): Promise<Finding[]> {
  return [await checkStored(chat, 'Stored prompt'), ...(await checkSignOfLife(chat, 'Sign of life'))];
}

async function checkStored({ chats: { engine }, account, conversation }: LiveChat, name: string): Promise<Finding> {
  const stored = await engine.conversations.countLatestPrompts(
    resolveAccount(engine.config, account),
    conversation?.id ?? '',
  );
  if (stored) return passed(name, 'agy stores a message before it acts on it');
  return stored === 0
    ? weakened(
        name,
        'agy acted on a message that it had not stored',
        'After a crash, it may be sent that message again.',
      )
    : weakened(name, "agy's transcript cannot be read", 'After a crash, a chat may need a new conversation.');
}

async function checkSignOfLife(
  { chats: { engine }, account, directory, conversation }: LiveChat,
  name: string,
): Promise<Finding[]> {
  const transport = await engine.transportFor({
    account: resolveAccount(engine.config, account),
    directory,
    mode: 'default',
  });
  const answer = transport.ping?.(conversation?.id ?? '').then(() => true);
  if (!answer) return [];
  if (await Promise.race([answer, sleep(answerWithinMs, false, { ref: false })]))
    return [passed(name, 'agy answers while a prompt is open')];
  const effect = 'It is restarted if a command or a subagent keeps it silent for "idleTimeoutMs".';
  return [weakened(name, 'agy does not answer while a prompt is open', effect)];
}
