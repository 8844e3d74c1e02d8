import type { LanguageModelV3Prompt } from '@ai-sdk/provider';

export interface Timing {
  firstText: number;
  lastText: number;
  total: number;
}

/** `stop` presses Stop at the first text. `onDelta` is called only by the contenders that are given the history. */
export type Send = (
  prompt: LanguageModelV3Prompt,
  how?: { model?: string; stop?: boolean; onDelta?(text: string): void },
) => Promise<Timing>;

/** What each contender offers. */
export interface Client {
  prewarm?(): Promise<void>;
  chat(): Send;
  close(): Promise<void>;
}

/** Times one turn. `play` calls `onText` for each piece of the answer. */
export async function timeTurn(play: (onText: () => void) => Promise<unknown>): Promise<Timing> {
  const begun = performance.now();
  let firstText: number | undefined;
  let lastText = 0;
  await play(() => {
    lastText = performance.now() - begun;
    firstText ??= lastText;
  });
  if (firstText === undefined) throw new Error('A turn gave no text.');
  return { firstText, lastText, total: performance.now() - begun };
}

/** Makes chats whose sessions come from `open`. A pre-warmed session goes to the next chat. */
export function withSessions<Session>(
  open: () => Promise<Session>,
  chatOn: (session: () => Promise<Session>) => Send,
): Omit<Client, 'close'> {
  let spare: Promise<Session> | undefined;
  return {
    async prewarm() {
      spare = open();
      await spare;
    },
    chat() {
      let session = spare;
      spare = undefined;
      return chatOn(() => (session ??= open()));
    },
  };
}
