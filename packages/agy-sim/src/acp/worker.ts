import { type ChildProcess, spawn } from 'node:child_process';
import { once } from 'node:events';
import { scenario } from '../runtime/control.ts';
import { flags } from '../runtime/launch.ts';
import { pause } from '../runtime/timing.ts';

const PUBLISHED_MB = 200;

/** What `--process-per-session` costs. The worker does no work: it holds memory until its input closes. */
export async function startWorker(): Promise<ChildProcess | undefined> {
  if (!flags.has('process-per-session')) return undefined;
  const megabytes = scenario.workerMb ?? (scenario.timing === 'published' ? PUBLISHED_MB : 0);
  const script = `globalThis.held = Buffer.alloc(Math.max(0, ${megabytes} * 2 ** 20 - process.memoryUsage.rss()), 1);
    console.log('ready'); process.stdin.resume();`;
  const worker = megabytes ? spawn(process.execPath, ['-e', script], { stdio: ['pipe', 'pipe', 'ignore'] }) : undefined;
  await Promise.all([pause('worker'), worker && once(worker.stdout, 'readable')]);
  return worker;
}
