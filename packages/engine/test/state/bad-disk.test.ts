import { existsSync, mkdtempSync, readFileSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, afterEach, beforeEach, describe, expect, test, vi } from 'vitest';
import * as z from 'zod/mini';
import { Conversations } from '../../src/conversations/conversations.ts';
import { tryLock } from '../../src/state/lock.ts';
import { StateFile, stateFilesIn } from '../../src/state/state-file.ts';

// Only root can fill or remount a disk, and root ignores modes, so the calls fail here as they do there.
const disk = vi.hoisted(() => ({ fault: undefined as string | undefined }));
vi.mock('node:fs', async (original) => {
  const fs = await original<typeof import('node:fs')>();
  const failing =
    <Args extends unknown[]>(call: (...args: Args) => unknown, fails: (...args: Args) => boolean) =>
    (...args: Args) => {
      if (disk.fault && fails(...args)) throw Object.assign(new Error(disk.fault), { code: disk.fault });
      return call(...args);
    };
  const readOnly = (): boolean => disk.fault === 'EROFS';
  return {
    ...fs,
    openSync: failing(
      fs.openSync,
      (path, flags) => readOnly() && flags !== 'r' && !(flags === 'wx' && fs.existsSync(path)),
    ),
    writeSync: failing(fs.writeSync, () => true),
    writeFileSync: failing(fs.writeFileSync, () => true),
    mkdirSync: failing(fs.mkdirSync, () => true),
    renameSync: failing(fs.renameSync, readOnly),
    unlinkSync: failing(fs.unlinkSync, readOnly),
    accessSync: failing(fs.accessSync, readOnly),
  };
});
afterAll(() => vi.doUnmock('node:fs'));

let stateDir: string;
let file: StateFile<string>;
let conversations: Conversations;

beforeEach(() => {
  vi.useFakeTimers({ toFake: ['setInterval', 'clearInterval', 'setTimeout'] });
  stateDir = mkdtempSync(join(tmpdir(), 'disk-'));
  file = new StateFile(join(stateDir, 'file.json'), z.string());
  conversations = new Conversations(stateDir);
});

function repairDisk(): void {
  disk.fault = undefined;
  vi.runOnlyPendingTimers();
}

afterEach(repairDisk);

describe.each([
  ['EROFS', 'read-only'],
  ['ENOSPC', 'full'],
])('on a disk that fails with %s', (fault, word) => {
  test('a write is kept in memory, and stored when the disk is back', () => {
    file.write('one');
    disk.fault = fault;
    expect(file.write('two')).toBe(false);
    expect(new StateFile(file.path, z.string()).read()).toBe('two');
    repairDisk();
    expect(JSON.parse(readFileSync(file.path, 'utf8')).data).toBe('two');
  });

  test('a new file exists and is listed', () => {
    disk.fault = fault;
    file.write('one');
    expect(file.exists()).toBe(true);
    expect(stateFilesIn(stateDir)).toEqual([file.path]);
  });

  test('a removal holds', () => {
    file.write('one');
    disk.fault = fault;
    file.remove();
    expect(file.read()).toBeUndefined();
    repairDisk();
    expect(existsSync(file.path)).toBe(false);
  });

  test("another process's later write wins", () => {
    disk.fault = fault;
    file.write('ours');
    disk.fault = undefined;
    writeFileSync(file.path, '{"version":1,"data":"theirs"}');
    repairDisk();
    expect(file.read()).toBe('theirs');
  });

  test('one notice names the disk', () => {
    disk.fault = fault;
    conversations.stamp('c');
    expect(conversations.takeDiskNotice()).toContain(`${stateDir}, because the disk is ${word}`);
    conversations.stamp('c');
    expect(conversations.takeDiskNotice()).toBeUndefined();
  });

  test('a conversation has its latest stamp', () => {
    conversations.stamp('c');
    disk.fault = fault;
    const stamp = conversations.stamp('c');
    expect(conversations.read('c')?.stamp).toBe(stamp);
  });

  test('another process does not trust the stamp that could not be replaced', async () => {
    conversations.stamp('c');
    disk.fault = fault;
    conversations.stamp('c');
    vi.resetModules();
    const other = await import('../../src/conversations/conversations.ts');
    expect(new other.Conversations(stateDir).read('c')?.stamp).toBeUndefined();
  });

  test('the turns of this process still take turns, and leave no lock once the disk is back', async () => {
    const path = join(stateDir, 'conversations', 'c.json');
    const first = await conversations.lock('c', {});
    disk.fault = fault;
    first();
    const second = await conversations.lock('c', {});
    expect(tryLock(path)).toBeUndefined();
    vi.runOnlyPendingTimers();
    second();
    repairDisk();
    expect(existsSync(`${path}.lock`)).toBe(false);
  });

  test('a file that cannot be staged is an error that names the disk', () => {
    disk.fault = fault;
    expect(() => conversations.stage('c', 'txt', 'text')).toThrow(`the disk is ${word}`);
  });
});
