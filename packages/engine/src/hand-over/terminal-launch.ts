// Exported by its own path, as text/quote.ts is, so that a client's interface can use it without loading the engine.

/** How to run agy's own interface on a conversation. It holds no key, so it can be sent to another process. */
export interface TerminalLaunch {
  command: string[];
  directory: string;
  set: Record<string, string>;
  unset: string[];
  /** A named pipe from which the API key can be read once. */
  keyPipe?: string;
  /** On Windows, which has no such pipes: the variable that holds the key. */
  keyEnv?: string;
}

// Fixed text on one line: the folder, the key's pipe and the command reach it only as arguments.
const starter =
  'cd "$1" || exit; if [ -n "$2" ]; then read -r GEMINI_API_KEY < "$2" || exit; export GEMINI_API_KEY; rm -f "$2"; fi; shift 2; exec "$@"';

/** Outside Windows `argv` is enough, since a new pane or window inherits neither our folder nor our environment. */
export function toProcess(
  { command, directory: cwd, set, unset, keyPipe = '', keyEnv }: TerminalLaunch,
  inherited = process.env,
  platform = process.platform,
): { argv: string[]; cwd: string; env: NodeJS.ProcessEnv } {
  const kept = Object.entries(inherited).filter(([name]) => !unset.includes(name));
  const env = { ...Object.fromEntries(kept), ...set, ...(keyEnv && { GEMINI_API_KEY: inherited[keyEnv] }) };
  if (keyEnv && !inherited[keyEnv]) throw new Error(`agy needs the API key in ${keyEnv}. Set it, and start again.`);
  if (platform === 'win32') return { argv: command, cwd, env };
  const changes = [...unset.flatMap((name) => ['-u', name]), ...Object.entries(set).map((pair) => pair.join('='))];
  return { argv: ['env', ...changes, 'sh', '-c', starter, 'agy', cwd, keyPipe, ...command], cwd, env };
}
