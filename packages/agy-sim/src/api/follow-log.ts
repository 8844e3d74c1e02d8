import { closeSync, openSync, readSync, statSync } from 'node:fs';
import type { SimRecord } from '../script/records.ts';

/** Returns a function that gives every record so far, reading only what is new. */
export function followLog(path: string): () => readonly SimRecord[] {
  const records: SimRecord[] = [];
  let offset = 0;

  return () => {
    const size = statSync(path, { throwIfNoEntry: false })?.size ?? 0;
    if (size <= offset) return records;
    const bytes = Buffer.alloc(size - offset);
    const file = openSync(path, 'r');
    readSync(file, bytes, 0, bytes.length, offset);
    closeSync(file);

    const whole = bytes.lastIndexOf('\n') + 1;
    offset += whole;
    for (const line of bytes.toString('utf8', 0, whole).split('\n')) {
      // A process that is killed in mid-write leaves the head of a record before the next one.
      const start = line.lastIndexOf('{"pid":');
      if (start >= 0) records.push(parse(line) ?? JSON.parse(line.slice(start)));
    }
    return records;
  };
}

function parse(line: string): SimRecord | undefined {
  try {
    return JSON.parse(line);
  } catch {
    return undefined;
  }
}
