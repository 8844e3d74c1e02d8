import { spawn } from 'node:child_process';
import { stripVTControlCharacters } from 'node:util';
import { killAll, type Process, processTree } from './processes.ts';
import { contains, until } from './until.ts';

/** How a sandbox starts its host. */
export interface Launch {
  binary: string;
  cwd: string;
  env: Record<string, string>;
}

export interface RunResult {
  stdout: string;
  stderr: string;
  exitCode: number | null;
  signal: NodeJS.Signals | null;
}

/** A running program; awaiting it gives the result, whatever the exit code. */
export interface Run extends Promise<RunResult> {
  pid: number;
  kill(signal?: NodeJS.Signals): void;
  /** Both streams so far. */
  output(): string;
  see(wanted: string | RegExp): Promise<void>;
  /** Kills the program and all that it has started. */
  destroy(): Promise<void>;
}

export function start({ binary, cwd, env }: Launch, args: string[], stdin = ''): Run {
  const child = spawn(binary, args, { cwd, env: { ...env, PWD: cwd } });
  // A program may end without reading its input.
  child.stdin.on('error', () => {}).end(stdin);
  const raw = { stdout: '', stderr: '' };
  for (const name of ['stdout', 'stderr'] as const) {
    child[name].setEncoding('utf8').on('data', (chunk) => {
      raw[name] += chunk;
    });
  }
  const read = (name: keyof typeof raw) => stripVTControlCharacters(raw[name]);
  const output = () => read('stdout') + read('stderr');
  const hasExited = () => child.exitCode !== null || child.signalCode !== null;

  const result = new Promise<RunResult>((resolve, reject) => {
    const finish = () =>
      resolve({ stdout: read('stdout'), stderr: read('stderr'), exitCode: child.exitCode, signal: child.signalCode });
    // An orphan that inherited the pipes would hold back `close` for ever.
    child.on('error', reject).on('close', finish);
    child.on('exit', () => setTimeout(finish, 1000).unref());
  });
  const pid = child.pid ?? Number.NaN;
  // The hosts leave their children behind when signalled. A test may look at those; `destroy` then ends them.
  const tree: Process[] = [];
  function kill(signal?: NodeJS.Signals): void {
    if (hasExited()) return;
    tree.push(...processTree(pid));
    child.kill(signal);
  }

  return Object.assign(result, {
    pid,
    output,
    kill,
    async see(wanted: string | RegExp) {
      const failure = () => `${wanted} in the output:\n${output()}`;
      await until(failure, () => contains(output(), wanted) || (hasExited() && result.then(() => true)));
      if (!contains(output(), wanted)) throw new Error(`The program ended without ${failure()}`);
    },
    async destroy() {
      kill('SIGKILL');
      killAll(tree.splice(0));
      await result;
    },
  });
}
