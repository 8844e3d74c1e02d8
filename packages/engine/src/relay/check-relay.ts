import { readFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { orUndefined } from '../errors/or-undefined.ts';
import type { Endpoint } from './endpoint.ts';
import { defaultAgentError, saysDefaultAgent } from './lean-agent.ts';
import { toolsNotLoaded } from './relay.ts';

/** agy opens a session without an error when its tools or its agent did not load. Throws if either happened. */
export async function checkRelay(endpoint: Endpoint, agyLog: string | undefined, graceMs: number): Promise<void> {
  // agy starts the stdio servers of its own config only at the first prompt. If ours is among them, the turn checks it.
  if (endpoint.isStarted) {
    await Promise.race([endpoint.listed, sleep(graceMs, undefined, { ref: false })]);
    if (!endpoint.isListed) throw toolsNotLoaded('nothing was sent');
  }
  if (agyLog && saysDefaultAgent(orUndefined(() => readFileSync(agyLog, 'utf8')) ?? ''))
    throw defaultAgentError('its log says so');
}
