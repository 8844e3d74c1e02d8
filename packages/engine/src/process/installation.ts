import { existsSync, mkdirSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import * as z from 'zod/mini';
import type { Account } from '../accounts/account.ts';
import { accountEnvironment, prepareAgyDir } from '../accounts/account-home.ts';
import type { EngineConfig } from '../config/config.ts';
import { orUndefined } from '../errors/or-undefined.ts';
import { StateFile } from '../state/state-file.ts';
import type { Launch } from './agy-process.ts';
import { type Binary, findBinary, inspectBinary } from './binary.ts';
import { runToEnd } from './run-to-end.ts';

const versionSchema = z.object({ fingerprint: z.string(), version: z.string() });

/** The agy on this machine: where it is, how old it is, and how to start it for an account. */
export class Installation {
  private path?: string;
  private known?: { fingerprint: string; version: Promise<string> };

  constructor(private readonly config: EngineConfig) {}

  async binary(): Promise<Binary> {
    const binary = (this.path && inspectBinary(this.path)) || (await findBinary(this.config.binary));
    this.path = binary.path;
    return binary;
  }

  async version(): Promise<string> {
    const binary = await this.binary();
    if (this.known?.fingerprint !== binary.fingerprint) {
      this.known = { fingerprint: binary.fingerprint, version: this.readVersion(binary) };
      this.known.version.catch(() => (this.known = undefined));
    }
    return this.known.version;
  }

  /** `cwd` defaults to an empty folder of ours, so that no project's hooks apply to a process that all projects share. */
  launch(binary: Binary, account: Account | undefined, args: string[], cwd = this.neutralFolder()): Launch {
    if (account) prepareAgyDir(account);
    const { stateDir, terminationGraceMs: graceMs } = this.config;
    return { binary: binary.path, args, cwd, env: accountEnvironment(account, this.config), stateDir, graceMs };
  }

  private async readVersion(binary: Binary): Promise<string> {
    // Remembered on disk, so that a cold start does not pay for a second process.
    const file = new StateFile(join(this.config.stateDir, 'agy-version.json'), versionSchema);
    const stored = file.read();
    if (stored?.fingerprint === binary.fingerprint) return stored.version;
    const { stdout, failure } = await runToEnd(this.launch(binary, undefined, ['--version']), 15_000);
    const version = /\d+\.\d+\.\d+/.exec(stdout)?.[0];
    if (!version) throw failure;
    file.write({ fingerprint: binary.fingerprint, version });
    return version;
  }

  private neutralFolder(): string {
    const folder = join(this.config.stateDir, 'cwd');
    orUndefined(() => mkdirSync(folder, { recursive: true, mode: 0o700 }));
    return existsSync(folder) ? folder : homedir();
  }
}

export const isAtLeast = (version: string, minimum: string): boolean => sortable(version) >= sortable(minimum);

const sortable = (version: string): string => version.replace(/\d+/g, (part) => part.padStart(6, '0'));
