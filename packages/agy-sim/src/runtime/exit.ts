import { setTimeout as sleep } from 'node:timers/promises';
import { record, reloadScenario, scenario } from './control.ts';
import { flush, writeError } from './output.ts';
import { hang, pause } from './timing.ts';

const FLUSH_LIMIT_MS = 2000;
const cleanUps: ((reason: string) => void)[] = [];

export function beforeShutDown(cleanUp: (reason: string) => void): void {
  cleanUps.push(cleanUp);
}

/** An orderly end: commands and MCP servers go too. */
export async function shutDown(code: number, reason: string): Promise<never> {
  for (const cleanUp of cleanUps.splice(0)) cleanUp(reason);
  await pause('exit');
  return exit(code, reason);
}

/** The end of the work, which an agy that never exits sleeps through. */
export function finish(code: number, reason: string): Promise<never> {
  reloadScenario();
  return scenario.neverExits ? hang() : shutDown(code, reason);
}

export function refuse(message: string, code: number): Promise<never> {
  writeError(message);
  return exit(code, 'refused');
}

/** Leaves running commands behind, as a crash does. */
export async function exit(code: number, reason: string): Promise<never> {
  // A client that has stopped reading must not keep us alive.
  await Promise.race([flush(), sleep(FLUSH_LIMIT_MS)]);
  record({ type: 'exit', code, reason });
  process.exit(code);
}

export function onSignal(handle: (signal: string) => void): void {
  for (const signal of ['SIGINT', 'SIGTERM'] as const) {
    process.removeAllListeners(signal).on(signal, () => {
      reloadScenario();
      if (!scenario.ignoreSigterm) handle(signal);
    });
  }
}
