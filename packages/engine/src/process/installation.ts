import { spawn } from 'node:child_process';
import { existsSync, mkdirSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import * as z from 'zod/mini';
import type { Account } from '../accounts/account.ts';
import { accountEnvironment, ownVariables, prepareAgyDir } from '../accounts/account-home.ts';
import type { EngineConfig } from '../config/config.ts';
import { AgyError } from '../errors/agy-error.ts';
import { orUndefined } from '../errors/or-undefined.ts';
import { StateFile } from '../state/state-file.ts';
import { type Guest, guestOf } from '../wsl/guest.ts';
import type { Launch } from './agy-process.ts';
import { type Binary, findBinaries, inspectBinary, notFound } from './binary.ts';
import { reapRuns } from './live-runs.ts';
import { runVariable } from './process-tree.ts';
import { loadSpawn } from './programs.ts';
import { runToEnd } from './run-to-end.ts';

const versionSchema = z.object({
  fingerprint: z.string(),
  version: z.string(),
  /** The fingerprints of the IDE launchers that came first. */
  skipped: z.optional(z.array(z.string())),
});

type Found = Binary & { version: string };

/** The agy on this machine: where it is, how old it is, and how to start it for an account. */
export class Installation {
  private found?: Found;
  private search?: Promise<Found>;
  private spawn = spawn;
  private readonly guest?: Guest;

  constructor(private readonly config: EngineConfig) {
    this.guest = guestOf(config);
  }

  async binary(): Promise<Found> {
    const { found } = this;
    if (found && inspectBinary(found.file)?.fingerprint === found.fingerprint) return found;
    this.search ??= this.find().finally(() => (this.search = undefined));
    this.found = await this.search;
    return this.found;
  }

  async version(): Promise<string> {
    return (await this.binary()).version;
  }

  /** `cwd` defaults to an empty folder of ours, so that no project's hooks apply to a process that all projects share. */
  launch(binary: Binary, account: Account | undefined, args: string[], cwd = this.neutralFolder()): Launch {
    if (account) prepareAgyDir(account);
    const { stateDir, terminationGraceMs: graceMs } = this.config;
    const env = accountEnvironment(account, this.config);
    return { binary: binary.path, spawn: this.spawn, args, cwd, env, stateDir, graceMs, guest: this.guest };
  }

  private async find(): Promise<Found> {
    const { config, guest } = this;
    await guest?.connect();
    // First, so that an agy that was left behind is not still writing to a conversation that we resume.
    await reapRuns(config.stateDir, guest);
    this.spawn = guest?.spawner([...ownVariables(config), runVariable], config.env.PATH) ?? (await loadSpawn());
    // Remembered on disk, so that a cold start does not pay for a second process.
    const file = new StateFile(join(config.stateDir, 'agy-version.json'), versionSchema);
    const stored = file.read();
    const launchers: Binary[] = [];
    let firstFailure: AgyError | undefined;
    for await (const binary of findBinaries(config.binary, guest)) {
      if (stored?.fingerprint === binary.fingerprint && !isLauncher(stored.version))
        return { ...binary, version: stored.version };
      const version = stored?.skipped?.includes(binary.fingerprint) ? undefined : await this.askVersion(binary);
      if (AgyError.is(version)) firstFailure ??= version;
      else if (!version || isLauncher(version)) launchers.push(binary);
      else {
        file.write({ fingerprint: binary.fingerprint, version, skipped: launchers.map((one) => one.fingerprint) });
        return { ...binary, version };
      }
    }
    throw firstFailure ?? notFound(config.binary, launchers[0]?.path);
  }

  private async askVersion(binary: Binary): Promise<string | AgyError> {
    const { stdout, failure } = await runToEnd(this.launch(binary, undefined, ['--version']), 15_000);
    return /\d+\.\d+\.\d+/.exec(stdout)?.[0] ?? failure;
  }

  private neutralFolder(): string {
    const folder = join(this.config.stateDir, 'cwd');
    orUndefined(() => mkdirSync(folder, { recursive: true, mode: 0o700 }));
    return existsSync(folder) ? folder : homedir();
  }
}

/** The Antigravity IDE installs an `agy` too. It prints the version of the editor that it is built on, 1.99 or later. */
const isLauncher = (version: string): boolean => version.startsWith('1.') && isAtLeast(version, '1.99.0');

export const isAtLeast = (version: string, minimum: string): boolean => sortable(version) >= sortable(minimum);

const sortable = (version: string): string => version.replace(/\d+/g, (part) => part.padStart(6, '0'));
