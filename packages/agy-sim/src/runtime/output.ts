import { setImmediate as nextTick } from 'node:timers/promises';
import { scenario } from './control.ts';

const BATCH_CHARS = 64 * 1024;

let batch = '';
let written: Promise<void> = Promise.resolve();

/** Queues text for stdout. Returns false when the caller should wait for `flush` before it writes more. */
export function write(text: string): boolean {
  if (!batch) setImmediate(flush);
  batch += text;
  return batch.length < BATCH_CHARS;
}

/** Resolves once the pipe has taken everything, and input has had a chance to be read. */
export function flush(): Promise<void> {
  const text = batch;
  batch = '';
  if (text) written = written.then(() => (scenario.bytewise ? sendBytes(text) : send(text)));
  return written.then(() => nextTick());
}

export function writeBytewise(text: string): Promise<void> {
  void flush();
  written = written.then(() => sendBytes(text));
  return written;
}

export function writeError(line: string): void {
  process.stderr.write(`${line}\n`);
}

async function sendBytes(text: string): Promise<void> {
  for (const byte of Buffer.from(text)) {
    await send(Buffer.of(byte));
    await nextTick();
  }
}

function send(data: string | Buffer): Promise<void> {
  return new Promise((resolve) => process.stdout.write(data, () => resolve()));
}
