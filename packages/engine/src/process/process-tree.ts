import { execFileSync } from 'node:child_process';
import { orUndefined } from '../errors/or-undefined.ts';

interface Member {
  pid: number;
  group: number;
  /** The command line, followed by the environment. */
  details: string;
}

/**
 * Every live process that descends from `root`, or that inherited `tag` in its environment. The tag finds the
 * commands that a dead agy has orphaned. Synchronous, because an exit hook cannot wait. Empty where there is no `ps`.
 */
export function listTree(root: number | undefined, tag: string): Member[] {
  const table = orUndefined(() =>
    execFileSync('ps', ['axeww', '-o', 'pid=,ppid=,pgid=,command='], {
      encoding: 'utf8',
      maxBuffer: 256 * 1024 * 1024,
      stdio: ['ignore', 'pipe', 'ignore'],
    }),
  );
  const rows = [...(table ?? '').matchAll(/^ *(\d+) +(\d+) +(\d+) (.*)$/gm)].map(([, pid, parent, group, details]) => ({
    pid: Number(pid),
    parent: Number(parent),
    group: Number(group),
    details: details ?? '',
  }));
  const members = new Set(rows.filter((row) => row.pid === root || row.details.includes(tag)));
  // A set's iterator also visits what is added on the way.
  for (const member of members) for (const row of rows) if (row.parent === member.pid) members.add(row);
  return [...members].filter((member) => member.pid !== root);
}

export function killTree(root: number | undefined, tag: string): void {
  if (process.platform === 'win32') {
    if (root) orUndefined(() => execFileSync('taskkill', ['/pid', String(root), '/t', '/f'], { stdio: 'ignore' }));
    return;
  }
  // Listed first: once agy is dead, its commands are no longer its children.
  const members = listTree(root, tag).map((member) => member.pid);
  kill(root ? [root, ...members] : members);
}

export function kill(pids: number[]): void {
  for (const pid of pids) orUndefined(() => process.kill(pid, 'SIGKILL'));
}
