import { cpSync, mkdtempSync, realpathSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import type { Scenario } from '../script/scenario.ts';
import type { Step } from '../script/steps.ts';

export const sampleDir = fileURLToPath(new URL('../../sample', import.meta.url));

const BUG = 'sum + item.price, 0';
const FIX = 'sum + item.price * item.quantity, 0';
const PASSED = 'exited with code 0.';
const DISCLAIMER = 'This is the agy simulator, not a model: it does this one task whatever you type.';
const TASKS = ['Run the tests', 'Fix what fails', 'Run the tests again'];
const PLAN = `# Fix the failing test

1. Run the tests, to see which one fails.
2. Read the code that it covers, and make the smallest change that fixes it.
3. Run the tests again.
`;

/** The sample's test takes two seconds, so it goes to the background. */
const RUN_TESTS: Step = {
  run: 'node --test --test-reporter=spec',
  waitMs: 1000,
  waiting: 'The tests are still running. I will wait for them.',
};

const REPAIR: Step[] = [
  checklist(1),
  { think: '**Finding the fault**\n\nThe test of the cart total fails, so I will read that code.\n\n' },
  { read: 'cart.js' },
  { think: '**Fixing the total**\n\n`total` adds each price once and ignores the quantity.\n\n' },
  { edit: 'cart.js', from: BUG, to: FIX },
  checklist(2),
  RUN_TESTS,
  {
    if: PASSED,
    steps: [checklist(3), say('`total` in `cart.js` ignored quantities. I fixed it, and the test passes.')],
    else: [say('The test fails, and I have no fix for that.')],
  },
];

/** Fixes the sample project, for any prompt. It runs the tests first, so it can be asked again. */
export const demoScenario: Scenario = {
  timing: { firstText: 250, chunk: 12, tool: 60 },
  rules: [
    {
      when: '',
      steps: [
        { artifact: 'implementation_plan.md', content: PLAN, summary: 'Run the tests, and fix what fails.' },
        checklist(0),
        RUN_TESTS,
        {
          if: PASSED,
          steps: [checklist(3), say('There is nothing left to fix in `cart.js`: the test passes.')],
          else: REPAIR,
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

function checklist(done: number): Step {
  return {
    checklist: TASKS.map((title, index) => {
      if (index === done) return { title, status: 'in_progress' };
      return { title, status: index < done ? 'done' : 'pending' };
    }),
  };
}

function say(text: string): Step {
  return { say: `${text}\n\n${DISCLAIMER}`.split(/(?= )/) };
}
