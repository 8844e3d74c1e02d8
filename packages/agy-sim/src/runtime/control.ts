import { appendFileSync, existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import type { RecordBody } from '../script/records.ts';
import type { Feature, Scenario } from '../script/scenario.ts';
import { type CountedList, simFolder } from '../script/sim-folder.ts';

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
  if (source !== undefined) setInterval(() => isFolderRemoved() && handle(), FOLDER_POLL_MS).unref();
}

export function isFolderRemoved(): boolean {
  return !existsSync(files.scenario);
}

export function record(body: RecordBody): void {
  // Without its folder (run by hand, or after a test's clean-up) there is nobody to read a log.
  if (scenario.record === false || isFolderRemoved()) return;
  appendFileSync(files.received, `${JSON.stringify({ pid: process.pid, at: Date.now(), ...body })}\n`);
}

/** Takes one of the `times` uses of a list entry. Creating a file is atomic across processes. */
export function claim(list: CountedList, index: number, times: number): boolean {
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

/** A shell command that waits for a gate, and gives up when the test has cleaned up. */
export function gateInShell(name: string): string {
  const quote = (path: string): string => `'${path.replaceAll("'", "'\\''")}'`;
  return `until [ -e ${quote(files.gate(name))} ]; do [ -e ${quote(files.scenario)} ] || exit 1; sleep 0.05; done`;
}

export function lacks(feature: Feature): boolean {
  return scenario.lacks?.includes(feature) ?? false;
}

export async function passGate(name: string, signal: AbortSignal): Promise<void> {
  while (!existsSync(files.gate(name))) await sleep(GATE_POLL_MS, undefined, { signal });
}
