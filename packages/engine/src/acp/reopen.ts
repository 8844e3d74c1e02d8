import { setTimeout as sleep } from 'node:timers/promises';
import { AgyError } from '../errors/agy-error.ts';
import type { Offers, Request } from './handshake.ts';

interface Reopening {
  offers: Offers;
  request: Request;
  /** Counts the messages that are replayed for each session that is being loaded. */
  replays: Map<string, number>;
}

/** Gemini CLI, for one, goes on replaying after its reply. */
const replayQuietMs = 150;

/** Opens a conversation from agy's disk. Throws `conversation-lost` when there is no way to. */
export async function reopen(agy: Reopening, sessionId: string, params: object): Promise<unknown> {
  let cause: unknown;
  for (const open of [agy.offers.resume && resume, agy.offers.load && load]) {
    try {
      const opened = open && (await open(agy, sessionId, params));
      if (opened) return opened;
    } catch (error) {
      // An error in words that we do not know would otherwise fail the chat on every try.
      if (!AgyError.is(error, 'failed')) throw error;
      cause = error;
    }
  }
  throw new AgyError({
    kind: 'conversation-lost',
    what: 'agy cannot open this conversation again',
    fix: 'Start a new one.',
    detail: AgyError.is(cause) ? cause.detail : undefined,
    cause,
  });
}

async function resume({ request }: Reopening, sessionId: string, params: object): Promise<unknown> {
  return (await request('session/resume', { sessionId, ...params })) ?? {};
}

/** A load "succeeds" for a conversation that is gone. Then it has nothing to replay. */
async function load({ request, replays, offers }: Reopening, sessionId: string, params: object): Promise<unknown> {
  replays.set(sessionId, 0);
  try {
    const opened = (await request('session/load', { sessionId, ...params })) ?? {};
    let replayed: number | undefined;
    do {
      replayed = replays.get(sessionId);
      await sleep(replayQuietMs);
    } while (replayed !== replays.get(sessionId));
    if (replayed) return opened;
    if (offers.close) await request('session/close', { sessionId });
    return undefined;
  } finally {
    replays.delete(sessionId);
  }
}
