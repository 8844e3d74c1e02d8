import { readFileSync } from 'node:fs';
import type { Ending } from '../core/view.ts';
import { hang, unlessAborted } from '../runtime/timing.ts';
import type { Json } from '../script/steps.ts';
import type { AcpSession } from './open-sessions.ts';
import { request, sendUpdate } from './rpc.ts';

interface Entry {
  from: string;
  msg: { id?: unknown; method?: string; params?: Json; result?: Json };
}

/** Writes agy's side of one prompt of a recording, and waits for the client wherever the recording does. */
export async function replay({ active, conversation }: AcpSession, path: string, turnIndex = 0): Promise<Ending> {
  const entries = readTurns(path)[turnIndex];
  if (!entries || !active) throw new Error(`${path} has no prompt ${turnIndex} to replay`);
  const { turn } = active;
  const sessionId = conversation.id;
  let answered: Promise<unknown> = Promise.resolve();

  for (const { from, msg } of entries.slice(0, -1)) {
    if (from === 'client') {
      if (msg.method === 'session/cancel') await hang(turn.signal).catch(() => undefined);
      else await unlessAborted(answered, turn.signal);
    } else if (msg.method === 'session/update') sendUpdate(sessionId, msg.params?.update as Json);
    else if (msg.method) answered = request(msg.method, { ...msg.params, sessionId });
    // An answer in mid-turn is the one that a steering prompt causes, and it is sent when that arrives.
    else await unlessAborted(turn.steered(), turn.signal);
  }
  for (const hearIt of turn.steering.splice(0)) hearIt();
  return { type: 'replayed', response: entries.at(-1)?.msg.result ?? {} };
}

/** A turn starts after the prompt or, where the recording has none, after the handshake. */
function readTurns(path: string): Entry[][] {
  const turns: Entry[][] = [[]];
  for (const line of readFileSync(path, 'utf8').trim().split('\n')) {
    const entry: Entry = JSON.parse(line);
    const { method, result } = entry.msg;
    if (method === 'session/prompt' || (entry.from === 'agy' && result && !result.stopReason)) turns.push([]);
    else turns.at(-1)?.push(entry);
  }
  return turns
    .map((entries) => entries.slice(0, entries.findLastIndex(({ msg }) => msg.result?.stopReason) + 1))
    .filter((entries) => entries.length);
}
