import { appendFileSync, mkdirSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { orUndefined } from '../errors/or-undefined.ts';
import { day, type Entry, prune, uuid } from '../state/prune.ts';
import { readStart } from '../state/small-file.ts';

const maxBytes = 1_000_000;
const maxAgeMs = 7 * day;

/** What one agy process wrote to stderr. The file appears with its first line. */
export class RunLog {
  readonly path: string;
  private bytes = 0;

  constructor(stateDir: string, runId: string) {
    // Letters only: a host retries an error that has "503" or the like anywhere in it, even in a path.
    const suffix = runId.slice(0, 8).replace(/\d/g, (digit) => 'ghjkmnpqrs'.charAt(Number(digit)));
    this.path = join(stateDir, 'logs', `${new Date().toISOString().slice(0, 10)}-${suffix}.log`);
  }

  write(line: string): void {
    if (this.bytes > maxBytes) return;
    if (this.bytes === 0) void prune(dirname(this.path), maxAgeMs, isOurLog);
    const entry = `${new Date().toISOString()} ${line}\n`;
    this.bytes += Buffer.byteLength(entry);
    orUndefined(() => {
      mkdirSync(dirname(this.path), { recursive: true, mode: 0o700 });
      appendFileSync(this.path, this.bytes > maxBytes ? 'The log is full.\n' : entry, { mode: 0o600 });
    });
  }
}

const runLogName = /^\d{4}-\d\d-\d\d-[a-hjkmnp-s]{8}\.log$/;
/** agy's own log, which we have it write here for the lean agent. */
const agyLogName = new RegExp(`^agy-${uuid}\\.log$`);

function isOurLog({ name, path, isFolder, isPrivate }: Entry): boolean {
  if (agyLogName.test(name)) return !isFolder;
  return runLogName.test(name) && isPrivate && /^[\d-]{10}T[\d:]{8}\.\d{3}Z /.test(readStart(path) ?? '');
}
