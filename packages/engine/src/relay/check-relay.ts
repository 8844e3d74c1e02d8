import { readFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { AgyError } from '../errors/agy-error.ts';
import { orUndefined } from '../errors/or-undefined.ts';
import { fellBack, saysFellBack } from './lean-agent.ts';
import type { Endpoint } from './relay-server.ts';

/** agy opens a session without an error when its tools or its agent did not load. Throws if either happened. */
export async function checkRelay(endpoint: Endpoint, agyLog: string | undefined, graceMs: number): Promise<void> {
  const isListed = await Promise.race([endpoint.listed.then(() => true), sleep(graceMs, false, { ref: false })]);
  if (!isListed) {
    const message =
      'agy did not load the tools that it was offered, so nothing was sent. Check that no proxy setting catches 127.0.0.1, or set the option "tools" to "agy".';
    throw new AgyError({ kind: 'protocol', message });
  }
  if (agyLog && saysFellBack(orUndefined(() => readFileSync(agyLog, 'utf8')) ?? '')) throw fellBack('its log says so');
}
