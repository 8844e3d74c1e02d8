import { timingSafeEqual } from 'node:crypto';
import type { IncomingMessage } from 'node:http';
import { sha256 } from '@opencode-agy/engine';
import { Failure } from '../format/failure.ts';

const digest = (text: string): Buffer => Buffer.from(sha256(text));

/** Returns a check that throws unless a request comes from a local program that has the key. */
export function guard(key: string): (request: IncomingMessage) => void {
  const expected = digest(key);
  return ({ headers, socket }) => {
    // A web page can reach this port, also under a name of its own that it points at 127.0.0.1.
    const hosts = ['127.0.0.1', 'localhost'].map((name) => `${name}:${socket.localPort}`);
    if (!hosts.includes(headers.host?.toLowerCase() ?? ''))
      throw new Failure(403, 'bad-host', `The Host header must be ${hosts.join(' or ')}.`);
    if (headers.origin !== undefined)
      throw new Failure(403, 'browser', 'The gateway takes no requests from a browser, and this one has an Origin.');
    const given = [/^Bearer +(.*)$/i.exec(headers.authorization ?? '')?.[1], headers['x-api-key']?.toString()];
    if (!given.some((candidate) => candidate !== undefined && timingSafeEqual(digest(candidate), expected)))
      throw new Failure(
        401,
        'bad-key',
        "The gateway's key is missing or wrong. Send it as a bearer token or as x-api-key.",
      );
  };
}
