import { spawnSync } from 'node:child_process';
import { expect, test } from 'vitest';
import { copySample, createSim, demoScenario } from '../src/index.ts';
import { AcpClient } from './acp-client.ts';

test('the demo fixes the failing sample once, and says that it is the simulator', async () => {
  const cwd = copySample();
  expect(spawnSync(process.execPath, ['--test'], { cwd }).status).toBe(1);
  const agy = await AcpClient.withSession(createSim({ ...demoScenario, timing: 'instant' }), [], { cwd });
  agy.permit('allow');
  expect(await agy.answerTo('hello')).toMatch(/I fixed it, and the test passes.*simulator/s);
  expect(await agy.answerTo('again')).toMatch(/nothing left to fix.*simulator/s);
  expect(agy.updates('tool_call').map(({ kind }) => kind)).toEqual(['read', 'edit', 'execute', 'read', 'execute']);
});
