import { execFile } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { closeSync, mkdirSync, openSync, rmSync, writeSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import type { Account } from '../accounts/account.ts';
import { orUndefined } from '../errors/or-undefined.ts';
import { isWindows } from '../state/windows.ts';
import type { TerminalLaunch } from './terminal-launch.ts';

type KeySource = Pick<TerminalLaunch, 'keyPipe' | 'keyEnv'>;

const keyLifeMs = 30_000;

/** tmux and most terminals take variables only as arguments, which every user can see. A pipe stores nothing. */
export async function keySource(account: Account, stateDir: string): Promise<KeySource> {
  if (!account.apiKey) return {};
  if (isWindows) return { keyEnv: account.apiKeyEnv ?? 'GEMINI_API_KEY' };
  const folder = join(stateDir, 'pipes');
  const keyPipe = join(folder, randomUUID());
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  await promisify(execFile)('mkfifo', ['-m', '600', keyPipe]);
  // Opened for reading too, so that neither call waits for the other end.
  const pipe = openSync(keyPipe, 'r+');
  writeSync(pipe, `${account.apiKey}\n`);
  setTimeout(() => {
    closeSync(pipe);
    orUndefined(() => rmSync(keyPipe));
  }, keyLifeMs).unref();
  return { keyPipe };
}
