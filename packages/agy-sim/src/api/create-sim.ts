import { existsSync, mkdirSync, mkdtempSync, renameSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath, pathToFileURL } from 'node:url';
import type { PromptRecord, RecordOf, SimRecord, StartRecord } from '../script/records.ts';
import type { Scenario, StartMode } from '../script/scenario.ts';
import { COUNTED_LISTS, simFolder } from '../script/sim-folder.ts';
import { followLog } from './follow-log.ts';

export interface Sim {
  /** The executable to run in place of agy. */
  binary: string;
  dir: string;
  /** Replaces the given keys. Running processes see them at their next request; new lists count from zero. */
  script(scenario: Scenario): void;
  /** Replaces the executable with another file, as agy's updater does. */
  upgrade(scenario: Scenario): void;
  received(): SimRecord[];
  received<Type extends SimRecord['type']>(type: Type): RecordOf<Type>[];
  prompts(): PromptRecord[];
  starts(mode?: StartMode): StartRecord[];
  /** The first record, past or future, that matches. */
  until<Match extends SimRecord>(predicate: (record: SimRecord) => record is Match): Promise<Match>;
  until(predicate: (record: SimRecord) => unknown): Promise<SimRecord>;
  marked(name: string): Promise<RecordOf<'mark'>>;
  /** Lets `gate` steps of this name go on, now and later. */
  open(name: string): void;
}

const bundle = fileURLToPath(new URL('../../dist/agy.cjs', import.meta.url));
const POLL_MS = 5;
const isWindows = process.platform === 'win32';

export function createSim(initial: Scenario = {}, options: { dir?: string } = {}): Sim {
  if (!existsSync(bundle)) throw new Error(`${bundle} is missing. Run "npm run build" first.`);
  const dir = resolve(options.dir ?? mkdtempSync(join(tmpdir(), 'agy-sim-')));
  const files = simFolder(dir);
  const binary = join(dir, isWindows ? 'agy.cmd' : 'agy');
  const log = followLog(files.received);
  let scenario: Scenario = {};
  let upgrades = 0;

  function script(changes: Scenario): void {
    scenario = { ...scenario, ...changes };
    for (const list of COUNTED_LISTS) {
      if (list in changes) rmSync(files.claims(list), { recursive: true, force: true });
    }
    replace(files.scenario, (draft) => writeFileSync(draft, JSON.stringify(scenario)));
  }

  function upgrade(changes: Scenario): void {
    script(changes);
    const name = `agy-${++upgrades}.mjs`;
    const next = join(dir, name);
    writeFileSync(next, `#!/usr/bin/env node\nimport ${JSON.stringify(pathToFileURL(bundle))};\n`, { mode: 0o755 });
    // On Windows a link takes a special right, and npm too installs a batch file.
    const batch = `@node "%~dp0${name}" %*\r\n`;
    replace(binary, (draft) => (isWindows ? writeFileSync(draft, batch) : symlinkSync(next, draft)));
  }

  function received<Type extends SimRecord['type']>(type?: Type): RecordOf<Type>[] {
    return log().filter((record): record is RecordOf<Type> => !type || record.type === type);
  }

  async function until<Match extends SimRecord>(predicate: (record: SimRecord) => unknown): Promise<Match> {
    for (let seen = 0; ; await sleep(POLL_MS)) {
      const fresh = log().slice(seen);
      const match = fresh.find(predicate);
      if (match) return match as Match;
      seen += fresh.length;
    }
  }

  mkdirSync(dir, { recursive: true });
  writeFileSync(files.received, '');
  if (isWindows) upgrade({});
  else replace(binary, (draft) => symlinkSync(bundle, draft));
  script({ rules: [], startFaults: [], ...initial });

  return {
    binary,
    dir,
    script,
    upgrade,
    received,
    until,
    prompts: () => received('prompt'),
    starts: (mode) => received('start').filter((start) => !mode || start.mode === mode),
    marked: (name) => until((record) => record.type === 'mark' && record.name === name),
    open: (name) => writeFileSync(files.gate(name), ''),
  };
}

/** A running process must never find the file missing or half written. */
function replace(path: string, create: (draft: string) => void): void {
  create(`${path}.new`);
  renameSync(`${path}.new`, path);
}
