// A process that uses a state file and its lock: `writer <role> <path> [size]`.
import * as z from 'zod/mini';
import { lock } from '../../src/state/lock.ts';
import { StateFile } from '../../src/state/state-file.ts';

const [role, path = '', size] = process.argv.slice(2);

if (role === 'hold') {
  await lock(path);
  process.stdout.write('held');
  process.stdin.resume();
} else if (role === 'count') {
  process.stdout.write('ready');
  await new Promise((resolve) => process.stdin.on('end', resolve).resume());
  const file = new StateFile(path, z.number());
  for (let turn = 0; turn < 50; turn++) {
    const unlock = await lock(path);
    const count = file.read() ?? 0;
    await new Promise(setImmediate);
    file.write(count + 1);
    unlock();
  }
} else {
  const file = new StateFile(path, z.string());
  for (let turn = 0; ; turn++) {
    file.write(String(turn % 10).repeat(Number(size)));
    if (turn === 0) process.stdout.write('written');
  }
}
