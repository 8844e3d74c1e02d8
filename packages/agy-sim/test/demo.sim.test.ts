import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { copySample, createSim, demoScenario } from '../src/index.ts';
import { AcpClient } from './acp-client.ts';
import { put } from './agy-process.ts';

test('the demo fixes the failing sample once, after its prompt has ended, and says that it is the simulator', async () => {
  // The same course, without the waiting.
  const cwd = copySample();
  put(cwd, 'cart.test.js', readFileSync(join(cwd, 'cart.test.js'), 'utf8').replace('2000', '0'));
  const rules = JSON.parse(JSON.stringify(demoScenario.rules), (key, value) => (key === 'waitMs' ? 0 : value));
  const agy = await AcpClient.withSession(createSim({ rules }), [], { cwd });
  agy.permit('allow');

  expect(await agy.answerTo('hello')).toBe('The tests are still running. I will wait for them.');
  await agy.idle();
  expect(agy.text()).toMatch(/I fixed it, and the test passes.*simulator/s);
  expect(
    agy
      .updates('tool_call')
      .map(({ name }) => name)
      .join(' '),
  ).toBe('write_file update_steps run_command update_steps read_file edit_file update_steps run_command update_steps');

  await agy.open('session/new');
  const from = agy.stdout.length;
  await agy.prompt('again');
  await agy.idle();
  expect(agy.text(from)).toMatch(/nothing left to fix.*simulator/s);
});
