import { Readable } from 'node:stream';
import { MessageTooLargeError, ndJsonStream } from '@agentclientprotocol/sdk';
import { oversizeLine } from '../errors/transport-errors.ts';
import { type StreamEvent, streamEvent } from './wire.ts';

/** Passes on each event in agy's output, and skips every other line. Rejects at a line of over 32 MB. */
export async function readEvents(stdout: Readable, onEvent: (event: StreamEvent) => void): Promise<void> {
  // Not split2, whose cost grows with the square of a line's length. The SDK's replies to junk go nowhere.
  const lines = ndJsonStream(new WritableStream(), Readable.toWeb(stdout)).readable.getReader();
  try {
    for (let line = await lines.read(); !line.done; line = await lines.read()) {
      const event = streamEvent.safeParse(line.value).data;
      if (event) onEvent(event);
    }
  } catch (error) {
    if (error instanceof MessageTooLargeError) throw oversizeLine('protocol');
    // The pipe is destroyed when agy has ended and a child of it still holds the other end.
    if (!stdout.destroyed) throw error;
  }
}
