import { execFile, execFileSync } from 'node:child_process';
import { readlinkSync } from 'node:fs';
import { orUndefined } from '../errors/or-undefined.ts';
import { isWindows, systemProgram } from '../state/windows.ts';
import { agyIsOnWindows, type Guest, pidVariable } from '../wsl/guest.ts';

/** One start of agy. Everything that it starts inherits `id` in the variable `runVariable`. */
export interface Run {
  id: string;
  /** Undefined once agy has exited, since the number may then be somebody else's. */
  readonly pid?: number;
  /** The process groups of commands that agy has been seen to run. */
  readonly commandGroups?: number[];
  /** Where agy runs, if that is WSL. `pid` is then that of wsl.exe, and ending that ends nothing in Linux. */
  readonly guest?: Guest;
}

export const runVariable = 'OPENCODE_AGY_RUN';

export interface ProcessRow {
  pid: number;
  parent: number;
  group: number;
  hasTerminal: boolean;
  isAgy: boolean;
  /** The command line, followed by the environment. */
  details: string;
}

type Signal = 'KILL' | 'TERM';

const psArgs = ['axeww', '-o', 'pid=,ppid=,pgid=,tty=,command='];
/** Windows cannot look into /proc, so a line follows for each descriptor that `isAttached` would find. */
const guestTable = `ps "$@"; find /proc/[0-9]*/fd/[012] -lname 'pipe:*' -o -lname 'socket:*' -o -lname '/dev/pts/*'; :`;
const psOptions = { encoding: 'utf8', maxBuffer: 256 * 1024 * 1024, timeout: 10_000, windowsHide: true } as const;
const taskkillArgs = (pid: number): string[] => ['/pid', String(pid), '/t', '/f'];

/** agy and all that it is running. Empty for an agy on Windows, and where there is no `ps`. */
export async function listTree(run: Run): Promise<ProcessRow[]> {
  if (run.guest) return selectTree(await run.guest.run(guestTable, psArgs).catch(() => ''), run);
  return isWindows ? [] : selectTree(await output('ps', psArgs), run);
}

export async function killTree(run: Run): Promise<void> {
  if (agyIsOnWindows(run.guest) && run.pid) await output(systemProgram('taskkill.exe'), taskkillArgs(run.pid));
  await signal(run, await listTree(run));
  kill([run]);
}

/** For an exit hook, which cannot wait. */
export function killTreesNow(runs: Run[]): void {
  const now = (program: string, args: string[]): string =>
    orUndefined(() => execFileSync(program, args, { ...psOptions, stdio: ['ignore', 'pipe', 'ignore'] })) ?? '';
  if (isWindows) {
    for (const run of runs) {
      const { guest, pid } = run;
      if (guest) orUndefined(() => guest.runNow(...killing(selectTree(guest.runNow(guestTable, psArgs), run))));
      else if (pid) now(systemProgram('taskkill.exe'), taskkillArgs(pid));
    }
    return;
  }
  const table = now('ps', psArgs);
  kill(runs.flatMap((run) => [...selectTree(table, run), run]));
}

/** Signals processes that `listTree` has given for the run. */
export async function signal({ guest }: Run, rows: ProcessRow[], name: Signal = 'KILL'): Promise<void> {
  if (!guest) kill(rows, name);
  else if (rows.length > 0) await guest.run(...killing(rows, name)).catch(() => {});
}

function kill(processes: { pid?: number }[], name: Signal = 'KILL'): void {
  for (const { pid } of processes) if (pid) orUndefined(() => process.kill(pid, `SIG${name}`));
}

const killing = (rows: ProcessRow[], name: Signal = 'KILL'): [script: string, args: string[]] => [
  `kill -${name} "$@"`,
  rows.map(({ pid }) => String(pid)),
];

/**
 * agy, the commands that it has orphaned, and the children and process groups of both. A daemon is none of these: it
 * has left its command's parent, group and output, as a tmux server or an ssh-agent does.
 */
function selectTree(table: string, run: Run): ProcessRow[] {
  const isMarked = (details: string): boolean => details.includes(`${runVariable}=${run.id}`);
  const isAgy = (pid: number, details: string): boolean =>
    run.guest ? isMarked(details) && `${details} `.includes(` ${pidVariable}=${pid} `) : pid === run.pid;
  const rows = [...table.matchAll(/^ *(\d+) +(\d+) +(\d+) +(\S+) +(.*)$/gm)].map(
    ([, pid, parent, group, terminal = '', details = '']) => ({
      pid: Number(pid),
      parent: Number(parent),
      group: Number(group),
      hasTerminal: !terminal.startsWith('?'),
      isAgy: isAgy(Number(pid), details),
      details,
    }),
  );
  const marked = rows.filter(({ details }) => isMarked(details));
  // What the user runs in such a tmux server is marked too, but has a marked parent or a terminal.
  const isOrphan = (row: ProcessRow): boolean => !row.hasTerminal && !marked.some(({ pid }) => pid === row.parent);
  const isStillAttached = (row: ProcessRow): boolean =>
    run.guest ? table.includes(`\n/proc/${row.pid}/fd/`) : isAttached(row);
  const members = new Set([
    ...rows.filter((row) => row.isAgy),
    ...marked.filter((row) => run.commandGroups?.includes(row.group) || (isOrphan(row) && isStillAttached(row))),
  ]);
  // A set's iterator also visits what is added on the way.
  for (const member of members) {
    for (const row of rows) if (row.parent === member.pid) members.add(row);
    for (const row of marked) if (row.group === member.group) members.add(row);
  }
  return [...members];
}

/** Whether it still has the pipe or terminal that it was started on. Where that cannot be seen, whether it is a shell. */
function isAttached({ pid, details }: ProcessRow): boolean {
  if (process.platform !== 'linux') return /^\S*sh (-\w+ )*-\w*c /.test(details);
  return [0, 1, 2].some((descriptor) =>
    /^(pipe:|socket:|\/dev\/pts\/)/.test(orUndefined(() => readlinkSync(`/proc/${pid}/fd/${descriptor}`)) ?? ''),
  );
}

const output = (program: string, args: string[]): Promise<string> =>
  new Promise<string>((done) => execFile(program, args, psOptions, (_, stdout) => done(stdout))).catch(() => '');
