import { existsSync, mkdtempSync, statSync, utimesSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, test, vi } from 'vitest';
import { RunLog } from '../src/process/run-log.ts';

test('a log stops at 1 MB, and a new one deletes those that are over a week old', async () => {
  const stateDir = mkdtempSync(join(tmpdir(), 'logs-'));
  const [old, full] = [new RunLog(stateDir, 'aaaaaaaa'), new RunLog(stateDir, '50350350')];
  old.write('long ago');
  utimesSync(old.path, 0, 0);
  for (let line = 0; line < 50; line++) full.write('x'.repeat(60_000));
  expect(statSync(full.path).size).toBeLessThan(1_000_100);
  await vi.waitFor(() => expect(existsSync(old.path)).toBe(false), 20_000);
});
