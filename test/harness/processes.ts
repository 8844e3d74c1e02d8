import { execFileSync } from 'node:child_process';

export interface Process {
  pid: number;
  parent: number;
  /** Tells it from a later process that was given the same id. */
  started: string;
}

/** The process and its descendants. List them before signalling: orphans get another parent. */
export function processTree(root: number): Process[] {
  const all = listProcesses();
  const tree = all.filter(({ pid }) => pid === root);
  for (const { pid } of tree) tree.push(...all.filter(({ parent }) => parent === pid));
  return tree;
}

export function killAll(processes: Process[]): void {
  for (const { pid, started } of listProcesses()) {
    if (!processes.some((ours) => ours.pid === pid && ours.started === started)) continue;
    try {
      process.kill(pid, 'SIGKILL');
    } catch {
      // It has just ended by itself.
    }
  }
}

export function isAlive(pid: number): boolean {
  return listProcesses().some((running) => running.pid === pid);
}

/** Leaves out zombies: in a container nobody may ever reap them. */
function listProcesses(): Process[] {
  const table = execFileSync('ps', ['-A', '-o', 'pid=,ppid=,stat=,lstart='], { encoding: 'utf8' });
  return table
    .trim()
    .split('\n')
    .flatMap((row) => {
      const [pid, parent, state, ...started] = row.trim().split(/\s+/);
      return state?.startsWith('Z') ? [] : { pid: Number(pid), parent: Number(parent), started: started.join(' ') };
    });
}
