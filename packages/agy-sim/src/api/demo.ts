import { cpSync, mkdtempSync, realpathSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import type { Scenario } from '../script/scenario.ts';
import type { Step } from '../script/steps.ts';

export const sampleDir = fileURLToPath(new URL('../../sample', import.meta.url));

const BUG = 'sum + item.price, 0';
const FIX = 'sum + item.price * item.quantity, 0';
const DISCLAIMER = 'This is the agy simulator, not a model: it does this one task whatever you type.';

/** Fixes the sample project, for any prompt. It looks before it edits, so it can be asked again. */
export const demoScenario: Scenario = {
  timing: { firstText: 250, chunk: 12, tool: 60 },
  rules: [
    {
      when: '',
      steps: [
        { think: '**Finding the fault**\n\nThe test is about the cart total, so I will read that code first.\n\n' },
        { read: 'cart.js' },
        {
          if: BUG,
          steps: [
            { think: '**Fixing the total**\n\n`total` adds each price once and ignores the quantity.\n\n' },
            { edit: 'cart.js', from: BUG, to: FIX },
            ...testAndReport('`total` in `cart.js` ignored quantities. I fixed it, and the test passes.'),
          ],
          else: [
            { think: '**Checking again**\n\nThe fault is not there, so I will only run the test.\n\n' },
            ...testAndReport('There is nothing left to fix in `cart.js`: the test passes.'),
          ],
        },
      ],
    },
  ],
};

/** Copies the sample project, by default to a new temporary folder, and returns where it is. */
export function copySample(dir: string = mkdtempSync(join(tmpdir(), 'agy-sample-'))): string {
  cpSync(sampleDir, dir, { recursive: true });
  return realpathSync(dir);
}

function testAndReport(success: string): Step[] {
  return [
    { run: 'node --test --test-reporter=spec' },
    { if: 'exited with code 0.', steps: [say(success)], else: [say('The test fails, and I have no fix for that.')] },
  ];
}

function say(text: string): Step {
  return { say: `${text}\n\n${DISCLAIMER}`.split(/(?= )/) };
}
