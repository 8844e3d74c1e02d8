import { execFile } from 'node:child_process';
import { mkdirSync, mkdtempSync, readdirSync, realpathSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { createSim, type Scenario } from '@opencode-agy/agy-sim';
import { expect, onTestFinished, test } from 'vitest';
import { removeFolder } from '../../../../test/remove-folder.ts';
import { always } from '../rig.ts';

export const repository = fileURLToPath(new URL('../../../..', import.meta.url));

const plays: Record<string, { scenario: Scenario; prints: RegExp }> = {
  'chat.ts': {
    scenario: { rules: [{ when: 'How do I', steps: [{ sayHistory: true }] }] },
    prints:
      /^echo: What does this project do\?\n\n.*What does this project do\?.*\n\n\(gemini-3\.8-flash-low, conversation [\w-]{36}\)\n$/s,
  },
  'errors.ts': {
    scenario: always({ fail: 'RESOURCE_EXHAUSTED (code 429): Individual quota reached. Resets in 2h39m52s.' }),
    prints: /^The quota is spent until \d{4}-/,
  },
  'permissions.ts': {
    scenario: always(
      { write: 'a.js', content: '' },
      { run: 'npm test && rm a.js' },
      { write: '../b.js', content: '' },
      { ask: 'Which?', options: ['the first', 'the second'] },
      { sayResult: true },
    ),
    prints: /^Allowed: .*a\.js.*\nDenied: .*rm a\.js.*\nDenied: .*b\.js.*\n(.*\n)?the first/,
  },
  'structured-output.ts': {
    scenario: always(
      { say: 'I will read it.' },
      { read: 'package.json' },
      { say: '```json\n{"scripts":["a","b"]}\n```' },
    ),
    prints: /^a, b\n$/,
  },
};

/** Runs a script in a new project, with the simulator as agy. `node` is the command up to the script. */
export async function runScript([node = '', ...flags]: string[], script: string, scenario: Scenario = {}) {
  const home = realpathSync(mkdtempSync(join(tmpdir(), 'agy-example-')));
  onTestFinished(() => removeFolder(home));
  const [cwd, tmp, dir] = [join(home, 'project'), join(home, 'tmp'), join(home, 'sim')];
  for (const folder of [cwd, tmp, dir]) mkdirSync(folder);
  writeFileSync(join(cwd, 'package.json'), '{}');
  const sim = createSim(scenario, { dir });
  const env = { PATH: process.env.PATH, HOME: home, TMPDIR: tmp, AGY_PATH: sim.binary };
  return { sim, ...(await promisify(execFile)(node, [...flags, script], { cwd, env })) };
}

/** One test for each file in examples/. `setUp` says how to run them, and where they are. */
export function testExamples(setUp: () => { node: string[]; folder: string }): void {
  test.each(readdirSync(join(repository, 'examples')))('%s runs, and exits by itself', async (name) => {
    const { node, folder } = setUp();
    const { stdout } = await runScript(node, join(folder, name), plays[name]?.scenario);
    expect(stdout).toMatch(plays[name]?.prints ?? 'This example needs a scenario.');
  });
}
