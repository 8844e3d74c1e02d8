import { type ChildProcess, spawn } from 'node:child_process';
import { once } from 'node:events';
import type { Launch } from '../protocol.ts';

// Fixed text on one line: the folder, the key's pipe and the command reach it only as arguments.
const starter =
  'cd "$1" || exit; if [ -n "$2" ]; then read -r GEMINI_API_KEY < "$2" || exit; export GEMINI_API_KEY; rm -f "$2"; fi; shift 2; exec "$@"';

/** Outside Windows `argv` is enough, since a new pane or window inherits neither our folder nor our environment. */
export function toProcess(
  { command, directory: cwd, set, unset, keyPipe = '', keyEnv }: Launch,
  inherited = process.env,
  platform = process.platform,
): { argv: string[]; cwd: string; env: NodeJS.ProcessEnv } {
  const kept = Object.entries(inherited).filter(([name]) => !unset.includes(name));
  const env = { ...Object.fromEntries(kept), ...set, ...(keyEnv && { GEMINI_API_KEY: inherited[keyEnv] }) };
  if (keyEnv && !inherited[keyEnv])
    throw new Error(`agy needs the API key in ${keyEnv}. Set it, and restart OpenCode.`);
  if (platform === 'win32') return { argv: command, cwd, env };
  const changes = [...unset.flatMap((name) => ['-u', name]), ...Object.entries(set).map((pair) => pair.join('='))];
  return { argv: ['env', ...changes, 'sh', '-c', starter, 'agy', cwd, keyPipe, ...command], cwd, env };
}

/** Gives agy this terminal until it exits. */
export async function runInPlace(launch: Launch, screen: { suspend(): unknown; resume(): unknown }): Promise<void> {
  const { argv, cwd, env } = toProcess(launch);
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
