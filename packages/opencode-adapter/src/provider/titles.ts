import { oneLine } from '@opencode-agy/engine';
import type { Adapter } from '../adapter.ts';
import { type Call, userTexts } from '../read-call/read-call.ts';

type Titler = Pick<Adapter, 'host' | 'sessions'>;

const untitled = /^(New session - \d{4}-.*)?$/;

const titleFrom = (message: string): string => oneLine(message.replace(/^"([\s\S]*)"\s*$/, '$1'), 60) || 'New chat';

/** The answer to a host's title request, which costs no agy turn. */
export function titleForCall({ host, sessions }: Titler, { prompt, sessionId }: Call): string {
  const [first = ''] = userTexts(prompt).filter((text) => !text.startsWith('Generate a title for this conversation'));
  const title = titleFrom(/<message>\n([\s\S]*)\n<\/message>/.exec(first)?.[1] ?? first);
  if (host && sessionId) sessions.titles.set(sessionId, title);
  return title;
}

/** Titles a chat from its first message, which also keeps the host from asking any model for a title. */
export async function titleFromFirstMessage(
  { host, sessions }: Titler,
  sessionId: string,
  message: string,
): Promise<void> {
  if (!host || !untitled.test((await host.title(sessionId)) ?? '')) return;
  sessions.titles.set(sessionId, titleFrom(message));
  await host.setTitle(sessionId, titleFrom(message));
}

/** No host says who renamed a chat, so agy's title replaces only the one that we set. */
export async function adoptTitle({ host, sessions }: Titler, sessionId: string, title: string): Promise<void> {
  const ours = sessions.titles.get(sessionId);
  sessions.titles.delete(sessionId);
  if (ours && (await host?.title(sessionId)) === ours) await host?.setTitle(sessionId, title);
}
