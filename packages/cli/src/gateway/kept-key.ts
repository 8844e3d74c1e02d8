import { randomBytes } from 'node:crypto';
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { badInput } from '../errors/errors.ts';

export const newKey = (): string => `agy-${randomBytes(24).toString('base64url')}`;

/** The key in a file of its own, which is made on first use. It is plain text, for a shell to read. */
export function keptKey(path: string): string {
  mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
  try {
    writeFileSync(path, newKey(), { flag: 'wx', mode: 0o600 });
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== 'EEXIST') throw error;
  }
  const key = readFileSync(path, 'utf8').trim();
  if (!key) throw badInput(`${path} holds no key. Delete it, and a new one is made.`);
  return key;
}
