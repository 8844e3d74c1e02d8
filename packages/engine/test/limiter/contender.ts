// A process that uses the limiter: `contender <role> <stateDir> <limits as JSON>`.
import { appendFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { AgyError } from '../../src/errors/agy-error.ts';
import { Limiter, type Slot } from '../../src/limiter/limiter.ts';

const [role, stateDir = '', limits = '{}'] = process.argv.slice(2);
const limiter = new Limiter({ stateDir, account: 'default', limits: JSON.parse(limits) });
const log = (event: string): void => appendFileSync(join(stateDir, 'events'), `${event}\n`);
const admit = (onWait = (): void => {}): Promise<Slot> =>
  limiter.admit({ lane: 'automated', model: 'gemini', signal: new AbortController().signal, onWait });

function die(event: string): void {
  log(event);
  process.kill(process.pid, 'SIGKILL');
}

if (role === 'keep') {
  await admit();
} else if (role === 'exit') {
  (await admit()).release(new AgyError({ kind: 'rate-limit', message: 'slow down' }));
  process.exit(0);
} else {
  process.stdout.write('ready');
  await new Promise((resolve) => process.stdin.on('end', resolve).resume());
  for (let turn = 0; ; turn++) {
    const asked = Date.now();
    const slot = await admit(() => role === 'die-waiting' && turn > 0 && die('killed')).catch((error: AgyError) => {
      if (!error.message.startsWith("Today's cap")) throw error;
    });
    if (!slot) break;
    log(`start ${asked} ${Date.now()}`);
    await sleep(30);
    if (role === 'die-running' && turn === 1) die('end');
    log('end');
    slot.release('ok');
  }
}
