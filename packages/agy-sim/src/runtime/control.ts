import { appendFileSync, existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import type { RecordBody } from '../records.ts';
import type { Scenario } from '../scenario.ts';
import { simFolder } from '../sim-folder.ts';

// argv[1] is the link that was run, not the bundle behind it.
const files = simFolder(dirname(process.argv[1] ?? '.'));
const GATE_POLL_MS = 5;
const FOLDER_POLL_MS = 2000;

let source: string | undefined;
export let scenario: Scenario = {};

export function reloadScenario(): void {
  const text = existsSync(files.scenario) ? readFileSync(files.scenario, 'utf8') : source;
  if (text === undefined || text === source) return;
  source = text;
  scenario = JSON.parse(text);
}

/** Notices that a test has cleaned up, so that an agy which was told to hang does not stay for ever. */
export function onFolderRemoved(handle: () => void): void {
  if (source !== undefined) setInterval(() => existsSync(files.scenario) || handle(), FOLDER_POLL_MS).unref();
}

export function record(body: RecordBody): void {
  // Without its folder (run by hand, or after a test's clean-up) there is nobody to read a log.
  if (scenario.record === false || !existsSync(files.scenario)) return;
  appendFileSync(files.received, `${JSON.stringify({ pid: process.pid, at: Date.now(), ...body })}\n`);
}

/** Takes one of the `times` uses of a list entry. Creating a file is atomic across processes. */
export function claim(list: 'rules' | 'startFaults', index: number, times: number): boolean {
  mkdirSync(files.claims(list), { recursive: true });
  for (let use = 0; use < times; use++) {
    try {
      writeFileSync(join(files.claims(list), `${index}-${use}`), '', { flag: 'wx' });
      return true;
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code !== 'EEXIST') throw error;
    }
  }
  return false;
}

export async function passGate(name: string, signal: AbortSignal): Promise<void> {
  while (!existsSync(files.gate(name))) await sleep(GATE_POLL_MS, undefined, { signal });
}
