import { readlinkSync } from 'node:fs';
import { hostname } from 'node:os';
import { basename, join } from 'node:path';
import { onExit } from 'signal-exit';
import * as z from 'zod/mini';
import { orUndefined } from '../errors/or-undefined.ts';
import { isRunning, thisProcess } from '../state/holder.ts';
import { StateFile, stateFilesIn } from '../state/state-file.ts';
import { agyIsOnWindows, type Guest } from '../wsl/guest.ts';
import { killTreesNow, listTree, type Run, runVariable, signal } from './process-tree.ts';

const noteSchema = z.object({ id: z.uuid(), pid: z.number(), owner: z.string(), machine: z.string() });
type Note = z.infer<typeof noteSchema>;

const live = new Map<Run, StateFile<Note>>();
let removeExitHook: (() => void) | undefined;

/**
 * Sees to it that a run ends with this process: by an exit hook, or, if this process is killed outright, by a note for
 * `reapRuns`. Returns what to call once the run has ended.
 */
export function endWithThisProcess(run: Run, stateDir: string): () => void {
  const file = new StateFile(join(notesIn(stateDir), `${run.id}.json`), noteSchema);
  // Windows ends agy with this process, and shows no environment by which to know its commands.
  if (run.pid && !agyIsOnWindows(run.guest))
    file.write({ id: run.id, pid: run.pid, owner: thisProcess(), machine: machineOf(run.guest) });
  live.set(run, file);
  removeExitHook ??= addExitHook();
  return () => {
    file.remove();
    live.delete(run);
    if (live.size > 0) return;
    removeExitHook?.();
    removeExitHook = undefined;
  };
}

/** Ends the runs whose owner is gone. Only a process that carries the run's own id is taken for agy. */
export async function reapRuns(stateDir: string, guest?: Guest): Promise<void> {
  for (const path of stateFilesIn(notesIn(stateDir))) {
    const file = new StateFile(path, noteSchema);
    const note = z.uuid().safeParse(basename(path, '.json')).success ? file.read() : undefined;
    if (note?.machine !== machineOf(guest) || (await isRunning(note.owner))) continue;
    const run = { id: note.id, guest };
    const tree = await listTree({ ...run, pid: note.pid });
    const isAgy = tree.some(({ pid, details }) => pid === note.pid && details.includes(`${runVariable}=${note.id}`));
    await signal(run, isAgy ? tree : await listTree(run));
    file.remove();
  }
}

function addExitHook(): () => void {
  const removeSignalHook = onExit(endAll);
  // signal-exit patches `process.emit`, which Bun does not go through when it exits.
  process.on('exit', endAll);
  return () => {
    removeSignalHook();
    process.off('exit', endAll);
  };
}

function endAll(): void {
  if (live.size > 0) killTreesNow([...live.keys()]);
  for (const note of live.values()) note.remove();
  live.clear();
}

const notesIn = (stateDir: string): string => join(stateDir, 'running');

/** A home folder can be shared with a container or another machine, where process ids mean something else. */
const machineOf = (guest?: Guest): string =>
  `${hostname()} ${guest?.distro ?? orUndefined(() => readlinkSync('/proc/self/ns/pid')) ?? ''}`;
