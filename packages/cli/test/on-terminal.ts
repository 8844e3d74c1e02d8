import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { stripVTControlCharacters } from 'node:util';
import { expect, onTestFinished, vi } from 'vitest';
import { cli, type User } from './user.ts';

export const hasTerminal = spawnSync('script', ['--version']).stdout?.includes('util-linux');

/** Runs the command on a pseudo-terminal, and types each answer once its question is on the screen. */
export async function onTerminal(user: User, args: string, answers: [question: string, keys: string][] = []) {
  const command = `stty cols 100 rows 50; exec "${process.execPath}" "${cli}" ${args}`;
  const child = spawn('script', ['-qec', command, '/dev/null'], { cwd: user.project, env: user.env });
  onTestFinished(() => void child.kill());
  const closed = once(child, 'close');
  let screen = '';
  child.stdout.setEncoding('utf8').on('data', (text) => (screen += text));
  for (const [question, keys] of answers) {
    await vi.waitFor(() => expect(stripVTControlCharacters(screen)).toContain(question), 30_000);
    child.stdin.write(keys);
  }
  const [code] = await closed;
  return { code, screen };
}
