import { execFile } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { promisify } from 'node:util';
import { orUndefined } from '../errors/or-undefined.ts';
import { errorCode } from './small-file.ts';
import { isWindows, systemProgram } from './windows.ts';

let self: string | undefined;
const recheckMs = 5000;
let lastAsked: { holder: string; at: number; answer: Promise<boolean> } | undefined;

/** This process as its id and its start, which no later process with the same id shares. */
export function thisProcess(): string {
  self ??= `${process.pid} ${linuxProcess(process.pid)?.start ?? Math.round(Date.now() - process.uptime() * 1000)}`;
  return self;
}

/** Whether the process that `thisProcess()` named still exists, running or suspended. In doubt it does. */
export async function isRunning(holder: string): Promise<boolean> {
  const [id, start = ''] = holder.split(' ');
  const pid = Number(id);
  if (!pidExists(pid)) return false;
  const linux = linuxProcess(pid);
  if (linux) return linux.start === start && !linux.hasEnded;
  if (process.platform === 'linux') return true;
  // Asking takes another process, and a waiter asks ten times a second.
  if (lastAsked?.holder !== holder || performance.now() - lastAsked.at > recheckMs) {
    const answer = startTime(pid).then((time) => !(time > Number(start) + 2000));
    lastAsked = { holder, at: performance.now(), answer };
  }
  return lastAsked.answer;
}

export function pidExists(pid: number): boolean {
  try {
    return pid === process.pid || (pid > 0 && process.kill(pid, 0));
  } catch (error) {
    return errorCode(error) === 'EPERM';
  }
}

/** The start is in ticks since the boot, so setting the clock does not change it. See proc_pid_stat(5). */
function linuxProcess(pid: number): { start: string; hasEnded: boolean } | undefined {
  return orUndefined(() => {
    const stat = readFileSync(`/proc/${pid}/stat`, 'utf8');
    const fields = stat.slice(stat.lastIndexOf(')') + 2).split(' ');
    const boot = orUndefined(() => readFileSync('/proc/sys/kernel/random/boot_id', 'utf8').slice(0, 8));
    return { start: `${boot}-${fields[19]}`, hasEnded: fields[0] === 'Z' };
  });
}

/** In epoch milliseconds, or NaN if the system does not say. */
async function startTime(pid: number): Promise<number> {
  const options = { env: { ...process.env, LC_ALL: 'C', TZ: 'UTC' }, timeout: recheckMs, windowsHide: true };
  const script = `(Get-Process -Id ${pid}).StartTime.ToUniversalTime().ToString('s')`;
  const powerShell = systemProgram('WindowsPowerShell/v1.0/powershell.exe');
  const run = promisify(execFile);
  const time = isWindows
    ? run(powerShell, ['-NoProfile', '-Command', script], options).then(({ stdout }) => `${stdout.trim()}Z`)
    : run('ps', ['-o', 'lstart=', '-p', String(pid)], options).then(({ stdout }) => `${stdout.trim()} UTC`);
  return time.then(Date.parse, () => Number.NaN);
}
