import { familyOf, groupFamilies, resolveAccount } from '@opencode-agy/engine';
import prettyMs from 'pretty-ms';
import type { Finding } from '../terminal/findings.ts';
import { instructedWord, type LiveChat } from './live-chat.ts';
import { broken, passed, unknown } from './live-results.ts';

const word = 'pelican';
const recall = 'Which word did I ask you to remember? Reply only with it.';

export async function checkText(chat: LiveChat, name: string): Promise<Finding[]> {
  const prompt = `Remember the word ${word}. Reply only with the word of the day from your instructions.`;
  const { text, end, ms } = await chat.send({ prompt });
  if (!text) return [broken(name, 'agy gave no text')];
  const { usage, model = "agy's default", firstTextMs = ms } = end;
  const input = usage.input + usage.cacheRead;
  return [
    passed(name, `first text after ${prettyMs(Math.round(firstTextMs))} from a cold start, on ${model}`, ms),
    input > 0 && usage.output > 0
      ? passed('Usage', `${input} tokens in, ${usage.output} out, context ${usage.context}`)
      : broken('Usage', 'agy reported no token counts'),
    text.includes(instructedWord)
      ? passed('Instructions', 'they reach the model')
      : broken('Instructions', 'the model did not know what its instructions say'),
  ];
}

export async function checkSlash(chat: LiveChat, name: string): Promise<Finding[]> {
  const { text, ms } = await chat.send({ prompt: '/tmp is only the start of this message. Reply only: heard' });
  if (text.includes('heard')) return [passed(name, 'a message that starts with / reaches the model', ms)];
  return [broken(name, 'a message that starts with / got no answer')];
}

export async function checkCancel(chat: LiveChat, name: string): Promise<Finding[]> {
  const stop = new AbortController();
  const { end } = await chat.send({
    prompt: 'Count from 1 to 300, one number a line.',
    signal: stop.signal,
    onEvent: ({ type }) => type === 'text' && stop.abort(),
  });
  if (end.outcome !== 'cancelled') return [unknown(name, 'the turn ended before the cancel')];
  const { engine } = chat.chats;
  const startedAt = performance.now();
  // The conversation stays locked until agy has stopped, by itself or by force.
  const waiting = { signal: AbortSignal.timeout(60_000), onWait: () => {} };
  const unlock = await engine.conversations.lock(end.conversationId ?? '', waiting);
  unlock();
  const ms = Math.round(performance.now() - startedAt);
  if (ms >= engine.config.terminationGraceMs) return [broken(name, 'agy ignored the cancel, and had to be ended')];
  return [passed(name, `agy stops${engine.isWarm(chat.account) ? ', and its process stays warm' : ''}`, ms)];
}

export async function checkResume(chat: LiveChat, name: string): Promise<Finding[]> {
  await chat.chats.engine.close();
  const { text, ms } = await chat.send({ prompt: recall });
  if (text.includes(word)) return [passed(name, 'a new process remembers the conversation', ms)];
  return [broken(name, 'a new process did not remember the conversation')];
}

export async function checkSwitch(chat: LiveChat, name: string): Promise<Finding[]> {
  const { catalog, config } = chat.chats.engine;
  const families = groupFamilies(await catalog.models(resolveAccount(config, chat.account)).catch(() => []));
  const others = families.filter(({ id }) => id !== familyOf(chat.lastModel ?? ''));
  const cheap = others.find(({ id }) => id.includes('flash')) ?? others[0];
  if (!cheap) return [unknown(name, 'agy lists no other model')];
  const model = cheap.efforts.low ?? cheap.defaultId;
  const { text, end, ms } = await chat.send({ prompt: `Once more. ${recall}`, model });
  if (end.model !== model) return [broken(name, `asked for ${model}, and got ${end.model}`)];
  if (!text.includes(word)) return [broken(name, `${model} did not remember the conversation`)];
  return [passed(name, `${model} goes on with the same conversation`, ms)];
}
