import assert from 'node:assert/strict';
import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { appendFileSync, closeSync, existsSync, mkdirSync, openSync, readFileSync, renameSync, rmSync } from 'node:fs';
import { homedir } from 'node:os';
import { join, resolve } from 'node:path';
import { z } from 'zod';
import { shareEntries } from '../../packages/engine/src/accounts/share-entries.ts';
import { lock, tryLock } from '../../packages/engine/src/state/lock.ts';
import { StateFile } from '../../packages/engine/src/state/state-file.ts';
import { whenFree } from '../../packages/engine/src/state/windows.ts';
import { write } from './user.ts';

export const stateChecks = {
  'a file that is open is replaced once its reader lets go'() {
    write('state.json', 'old');
    write('draft', 'new');
    const reader = openSync('state.json', 'r');
    let tries = 0;
    whenFree(() => {
      if (++tries === 3) closeSync(reader);
      renameSync('draft', 'state.json');
    });
    assert.equal(tries, 3);
    assert.equal(readFileSync('state.json', 'utf8'), 'new');
  },

  'a state file that a crash has filled with zeros is rebuilt'() {
    write('state.json', '\0'.repeat(4096));
    assert.equal(new StateFile(resolve('state.json'), z.string()).write('new'), true);
  },

  async "a dead process's lock is taken over, and is free again after its release"() {
    write('chat.lock', `opencode-agy ${spawnSync(process.execPath, ['-v']).pid} 0`);
    assert.equal(tryLock(resolve('chat')), undefined);
    const unlock = await lock(resolve('chat'));
    assert.match(readFileSync('chat.lock', 'utf8'), new RegExp(` ${process.pid} `));
    unlock();
    assert.equal(existsSync('chat.lock'), false);
  },

  async 'three processes that share a lock lose no update'() {
    const count = new StateFile(process.env.COUNT ?? resolve('count.json'), z.string());
    const isWorker = process.env.COUNT !== undefined;
    const env = { ...process.env, COUNT: count.path };
    const start = () => once(spawn(process.execPath, process.argv.slice(1), { env }), 'exit');
    if (!isWorker) {
      await Promise.all([start(), start(), start()]);
      return assert.equal(count.read()?.length, 3 * 50 * 100);
    }
    // It soon outgrows one page, and is then replaced by a rename.
    for (let round = 0; round < 50; round++) {
      const unlock = await lock(count.path);
      count.write((count.read() ?? '') + 'x'.repeat(100));
      unlock();
    }
  },

  "an account's copy of the rules follows the original, unless it has been changed"() {
    const original = (name: string) => join(homedir(), '.gemini', name);
    const share = (text: string) => {
      for (const name of ['GEMINI.md', 'AGENTS.md']) write(original(name), text);
      shareEntries(resolve('account'));
    };
    mkdirSync('account');
    share('first');
    appendFileSync('account/AGENTS.md', 'mine');
    share('second');
    assert.match(readFileSync('account/GEMINI.md', 'utf8'), /^second/);
    assert.match(readFileSync('account/AGENTS.md', 'utf8'), /^first.*mine$/s);
    rmSync(original('GEMINI.md'));
    shareEntries(resolve('account'));
    assert.equal(existsSync('account/GEMINI.md'), false);
  },
};
