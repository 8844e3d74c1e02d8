import { oneLine } from '@opencode-agy/engine';
import { type Call, userTexts } from '../read-call/read-call.ts';
import { memoryOf, type Runtime } from '../runtime.ts';

const untitled = /^(New session - \d{4}-.*)?$/;

const titleFrom = (message: string): string => oneLine(message.replace(/^"([\s\S]*)"\s*$/, '$1'), 60) || 'New chat';

/** The answer to a host's title request, which costs no agy turn. */
export function titleForCall(runtime: Runtime, call: Call): string {
  const [first = ''] = userTexts(call.prompt).filter(
    (text) => !text.startsWith('Generate a title for this conversation'),
  );
  const title = titleFrom(/<message>\n([\s\S]*)\n<\/message>/.exec(first)?.[1] ?? first);
  memoryOf(runtime, call.sessionId).title = title;
  return title;
}

/** Titles a chat from its first message, which also keeps the host from asking any model for a title. */
export async function titleFromFirstMessage(runtime: Runtime, sessionId: string, message: string): Promise<void> {
  const { host } = runtime;
  if (!host || !untitled.test((await host.title(sessionId)) ?? '')) return;
  memoryOf(runtime, sessionId).title = titleFrom(message);
  await host.setTitle(sessionId, titleFrom(message));
}

/** No host says who renamed a chat, so agy's title replaces only the one that we set. */
export async function adoptTitle(runtime: Runtime, sessionId: string, title: string): Promise<void> {
  const memory = memoryOf(runtime, sessionId);
  const ours = memory.title;
  memory.title = undefined;
  if (ours && (await runtime.host?.title(sessionId)) === ours) await runtime.host?.setTitle(sessionId, title);
}
