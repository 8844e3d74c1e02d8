import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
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

/** Runs `opencode-agy`, and throws all that it printed if it fails. */
export function runCommand(...args: string[]): string {
  const cli = 'C:\\my app\\node_modules\\opencode-agy-provider\\dist\\cli.js';
  const { status, stdout, stderr } = spawnSync(process.execPath, [cli, ...args], { encoding: 'utf8' });
  assert.equal(status, 0, `${args.join(' ')}: ${stdout}${stderr}`);
  return stdout;
}
