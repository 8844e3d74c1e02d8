import { mkdirSync, writeFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { dirname, join } from 'node:path';
import { createSim, type Scenario, type Step } from '@opencode-agy/agy-sim';

export const always = (...steps: Step[]): Scenario => ({ rules: [{ when: '', steps }] });

/** Puts the simulator on PATH, as `agy.cmd`. */
export function installAgy(scenario: Scenario = {}) {
  const sim = createSim(scenario, { dir: join(homedir(), 'my tools') });
  process.env.PATH = `${sim.dir};${process.env.PATH}`;
  return sim;
}

export function write(path: string, text: string) {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, text);
}
