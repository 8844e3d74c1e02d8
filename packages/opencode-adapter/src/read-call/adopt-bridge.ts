import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { orUndefined, sha256, stateHome } from '@opencode-agy/engine';
import * as z from 'zod/mini';
import type { Call } from './read-call.ts';

const record = z.object({ conversationId: z.string(), hashes: z.optional(z.array(z.string())) });
// Its first format has one record for a session, and its second a list.
const records = z.union([
  z.array(record),
  z.pipe(
    record,
    z.transform((one) => [one]),
  ),
]);

/**
 * The conversation that `agy-bridge-opencode` was using for this chat. Its file is only ever read.
 * `places` are those of the user's messages in the prompt.
 */
export function adoptFromBridge(
  call: Call,
  places: number[],
  answered: number,
  stateDir: string,
): { conversationId: string; heard: number } | undefined {
  const stored = [stateDir, stateHome()].flatMap((root) => {
    const file = orUndefined(() =>
      JSON.parse(readFileSync(join(root, 'agy-bridge', 'opencode-sessions.json'), 'utf8')),
    );
    return records.safeParse(file?.sessions?.[call.sessionId ?? '']).data ?? [];
  });
  // It hashed whole messages. Only the user's are the same from one provider to the next.
  const fits = (hashes: string[]): boolean =>
    hashes.length < call.prompt.length &&
    call.prompt[hashes.length - 1]?.role === 'user' &&
    hashes.every((hash, place) => call.prompt[place]?.role !== 'user' || hash === bridgeHash(call.prompt[place]));
  const [best] = stored
    .filter(({ hashes }) => !hashes || fits(hashes))
    .sort((a, b) => (b.hashes?.length ?? 0) - (a.hashes?.length ?? 0));
  if (!best) return undefined;
  const { conversationId, hashes } = best;
  return { conversationId, heard: hashes ? places.filter((place) => place < hashes.length).length : answered };
}

const bridgeHash = (message: unknown): string => sha256(JSON.stringify(message)).slice(0, 16);
