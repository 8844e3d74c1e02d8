// On OpenCode 2 a card is a call that the host hands to our card tool, which waits here for what the card is to show.
import type { CardResult } from './card-shapes.ts';

// A turn outlives a reload of the plugin, and so can the copy of this module that its cards were made by.
const key = Symbol.for('opencode-agy.card-results');
const awaited: Map<string, Promise<CardResult>> = Reflect.get(globalThis, key) ?? new Map();
Reflect.set(globalThis, key, awaited);

/** Makes the call a card, and returns the way to end it. */
export function promiseResult(callId: string): (result: CardResult) => void {
  let end: (result: CardResult) => void;
  awaited.set(
    callId,
    new Promise((resolve) => {
      end = resolve;
    }),
  );
  return (result) => end(result);
}

export const isCard = (callId: string): boolean => awaited.has(callId);

export function takeResult(callId: string): Promise<CardResult> | undefined {
  const result = awaited.get(callId);
  awaited.delete(callId);
  return result;
}
