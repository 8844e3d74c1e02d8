import type { IncomingMessage } from 'node:http';
import { badRequest, Failure } from '../format/failure.ts';

const maxBytes = 32 * 1024 * 1024;
const maxDepth = 100;

const tooLarge = (): Failure => new Failure(413, 'too-large', 'The request is larger than 32 MB.');

export async function readBody(request: IncomingMessage): Promise<unknown> {
  const { 'content-length': length, 'content-encoding': encoding = 'identity' } = request.headers;
  if (Number(length) > maxBytes) throw tooLarge();
  if (encoding !== 'identity') throw new Failure(415, 'bad-input', 'The gateway takes no compressed request.');
  // Unlike `toString`, this drops the byte order mark that PowerShell puts in a file.
  const text = new TextDecoder().decode(await collect(request));
  checkDepth(text);
  try {
    return JSON.parse(text);
  } catch (error) {
    throw badRequest(`The body is not JSON: ${(error as Error).message}`);
  }
}

/** Not `for await`, which would close the connection before the client has been told of the limit. */
function collect(request: IncomingMessage): Promise<Buffer> {
  return new Promise((resolve, reject) => {
    const chunks: Buffer[] = [];
    let bytes = 0;
    request.on('data', (chunk: Buffer) => {
      bytes += chunk.length;
      if (bytes <= maxBytes) return void chunks.push(chunk);
      chunks.length = 0;
      reject(tooLarge());
    });
    request.on('end', () => resolve(Buffer.concat(chunks.splice(0))));
    request.on('error', () => reject(badRequest('The connection closed before the end of the body.')));
  });
}

/** Before parsing, since a body of nothing but brackets would take a gigabyte. */
function checkDepth(json: string): void {
  let depth = 0;
  for (let at = 0; at < json.length; at++) {
    const character = json[at];
    if (character === '"') at = endOfString(json, at);
    else if (character === '}' || character === ']') depth--;
    else if ((character === '{' || character === '[') && ++depth > maxDepth)
      throw badRequest(`The body is nested more than ${maxDepth} levels deep.`);
  }
}

function endOfString(json: string, start: number): number {
  for (let at = json.indexOf('"', start + 1); at >= 0; at = json.indexOf('"', at + 1)) {
    let backslashes = 0;
    while (json[at - backslashes - 1] === '\\') backslashes++;
    if (backslashes % 2 === 0) return at;
  }
  return json.length;
}
