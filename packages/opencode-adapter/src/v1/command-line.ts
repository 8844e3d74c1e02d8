import { execFile } from 'node:child_process';
import { parseArgs, promisify } from 'node:util';
import { isMainThread } from 'node:worker_threads';

/** The TUI runs its server, and so this plugin, in a worker. */
export const inTui = !isMainThread;

const options = {
  model: { type: 'string', short: 'm' },
  agent: { type: 'string' },
  'log-level': { type: 'string' },
} as const;

export interface CommandLine {
  /** Such as `run` or `serve`. */
  command?: string;
  model?: string;
  agent?: string;
}

export function readCommandLine(args = process.argv.slice(2)): CommandLine {
  const { values, positionals } = parseArgs({ args, options, strict: false });
  const text = (value: unknown): string | undefined => (typeof value === 'string' ? value : undefined);
  return { command: positionals[0], model: text(values.model), agent: text(values.agent) };
}

/** A worker is not given the program's arguments. Undefined where there is no `ps` to ask. */
export async function readTuiCommandLine(): Promise<CommandLine | undefined> {
  // Windows has none, and would run one that it finds in the project.
  if (process.platform === 'win32') return undefined;
  return promisify(execFile)('ps', ['-ww', '-o', 'args=', '-p', String(process.pid)]).then(
    ({ stdout }) => readCommandLine(stdout.trim().split(/\s+/)),
    () => undefined,
  );
}
