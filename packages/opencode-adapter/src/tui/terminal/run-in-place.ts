import type { ChildProcess } from 'node:child_process';
import { once } from 'node:events';
import { loadSpawn } from '@opencode-agy/engine/programs';
import { type TerminalLaunch, toProcess } from '@opencode-agy/engine/terminal-launch';

/** Gives agy this terminal until it exits. */
export async function runInPlace(
  launch: TerminalLaunch,
  screen: { suspend(): unknown; resume(): unknown },
): Promise<void> {
  const { argv, cwd, env } = toProcess(launch);
  const spawn = await loadSpawn();
  const [program = '', ...args] = argv;
  // Ctrl+C goes to both of us, and is meant for agy.
  const ignore = (): void => {};
  await screen.suspend();
  process.on('SIGINT', ignore);
  try {
    await waitForExit(spawn(program, args, { cwd, env, stdio: 'inherit' }), 'agy');
  } finally {
    process.off('SIGINT', ignore);
    await screen.resume();
  }
}

export async function waitForExit(child: ChildProcess, name: string): Promise<void> {
  const [code] = await once(child, 'exit');
  if (code) throw new Error(`${name} exited with status ${code}.`);
}
