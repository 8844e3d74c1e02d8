import { expect, test } from 'vitest';
import { permissionTool, stillRunning } from '../src/host.ts';
import { type PastCall, toModelSteps } from '../src/write-parts/past-steps.ts';

const build = { name: 'bash', input: { command: 'make' } };
const building = { ...build, error: stillRunning };
const edit = { name: 'edit', input: { path: 'a.txt' } };
const prompt = { name: permissionTool, input: {} };

test.each<[string, (string | PastCall)[], (string | PastCall)[][]]>([
  ['calls join the text before them', ['a', build, edit], [['a', build, edit]]],
  ['text after a call begins a step', [build, 'a', 'b'], [[build], ['a', 'b']]],
  ['a permission prompt is left out, and ends no step', ['a', prompt, 'b', edit], [['a', 'b', edit]]],
  ['a command that is shown again counts once', [building, 'a', build], [['a', build]]],
  ['a command that is still running stays', [building, edit], [[building, edit]]],
  ['a command that ran twice counts twice', [build, build], [[build, build]]],
  ['a turn with nothing to pass on has no step', [prompt], []],
])('%s', (_, parts, steps) => {
  expect(toModelSteps(parts, (part) => (typeof part === 'string' ? undefined : part))).toEqual(steps);
});
