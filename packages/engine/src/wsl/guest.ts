import { type SpawnOptions, spawn } from 'node:child_process';
import { posix, relative } from 'node:path';
import { fileURLToPath } from 'node:url';
import { type Client, runtimeClient } from '../channel/clients.ts';
import type { EngineConfig } from '../config/config.ts';
import { AgyError } from '../errors/agy-error.ts';
import { realPath } from '../state/paths.ts';
import { isWindows } from '../state/windows.ts';
import { isDrive, toGuest, toHost } from './mounts.ts';
import { interopEnv, readSurvey, type Survey, surveyArgs, surveyScript } from './survey.ts';
import { inUtf8, runScript, runScriptNow, wslCommand } from './wsl-exe.ts';

/** Holds a program's own process id in Linux, which Windows does not learn. */
export const pidVariable = 'OPENCODE_AGY_PID';

const starter = `cd "$1" && export PATH="$2" ${pidVariable}=$$ && shift 2 && exec "$@"`;
/** agy's install folder comes first, because the IDE's launcher can be on the part of PATH that Windows adds. */
const finder =
  'agy=$(PATH="$HOME/.local/bin:$1"; command -v "$2") && [ -x "$agy" ] && echo "$agy" && realpath "$agy"; :';

const guests = new Map<string, Guest>();

/** The distribution that the option `wsl` names. Asking for it starts nothing. */
export function guestOf({ wsl }: Pick<EngineConfig, 'wsl'>): Guest | undefined {
  if (wsl && !guests.has(wsl.distro)) guests.set(wsl.distro, new Guest(wsl.distro));
  return wsl && guests.get(wsl.distro);
}

/** What agy calls a file that it has to use, wherever it runs. */
export const pathForAgy = (path: string, guest: Guest | undefined): string => guest?.onDrive(path) ?? path;

/** Whether agy, and so its commands and hooks, run in Windows itself. */
export const agyIsOnWindows = (guest: Guest | undefined): boolean => isWindows && !guest;

/** For what cannot work across the two systems. `what` is the subject of a sentence. */
export function refuseInWsl({ wsl }: Pick<EngineConfig, 'wsl'>, what: string, fix: string): void {
  if (wsl) throw new AgyError({ kind: 'bad-input', what: `${what} does not work with the option "wsl"`, fix });
}

/** A WSL distribution that agy runs in. Outside this class a path is Windows', unless it is to or from agy. */
export class Guest {
  private known?: Survey;
  private surveying?: Promise<string>;

  constructor(readonly distro: string) {}

  /** Starts the distribution. Without this, the first use of a path does, and blocks meanwhile. */
  async connect(): Promise<void> {
    if (this.known) return;
    this.surveying ??= runScript(this.distro, surveyScript, surveyArgs()).finally(() => (this.surveying = undefined));
    this.known = readSurvey(this.distro, await this.surveying);
  }

  get agyDir(): string {
    return this.survey.agyDir;
  }

  /** Linux's name for the user's home there. */
  get home(): string {
    return this.survey.home;
  }

  /** Our own runtime, started from Linux. It reaches our named pipe, whereas WSL's loopback is not Windows'. */
  get client(): Client {
    return { ...runtimeClient, command: this.onDrive(runtimeClient.command), env: interopEnv };
  }

  /** Linux's name for a path. Undefined for one that it cannot reach, such as a network share. */
  toGuest(path: string): string | undefined {
    return toGuest(this.survey.mounts, path);
  }

  /** The same, for a path that agy has to use. */
  onDrive(path: string): string {
    const name = toGuest(this.survey.mounts.filter(isDrive), path);
    if (name) return name;
    throw new AgyError({
      kind: 'bad-input',
      what: `With the option "wsl", agy cannot use ${path}, which is not on a Windows drive that "${this.distro}" has mounted`,
      fix: 'Use a folder on a local drive. For a project inside WSL, run this program there too, without the option.',
    });
  }

  /** The same, for a `file:` URL. */
  toGuestUrl(url: string): string {
    return `file://${this.onDrive(fileURLToPath(url)).split('/').map(encodeURIComponent).join('/')}`;
  }

  /** The file that agy means by `path` when it works in `folder`. */
  resolve(folder: string, path: string): string {
    return toHost(this.survey.mounts, this.under(folder, path));
  }

  /** The same for several, after the links that Linux follows. Windows cannot follow one that Linux has made. */
  follow(folder: string, paths: string[]): string[] {
    if (paths.length === 0) return [];
    const given = paths.map((path) => this.under(folder, path));
    const real = this.runNow('realpath -mz -- "$@"', given).split('\0').slice(0, -1);
    return real.map((path) => toHost(this.survey.mounts, path));
  }

  /** Where these files really are for agy. */
  realPaths(paths: string[]): string[] {
    return this.follow(
      '',
      paths.flatMap((path) => this.toGuest(path) ?? []),
    );
  }

  /** Where a path leads, as agy names it, if Windows takes it for another file. */
  detourOf(path: string): string | undefined {
    const [real = path] = this.realPaths([path]);
    return relative(realPath(path), realPath(real)) === '' ? undefined : this.toGuest(real);
  }

  /** `path` is the name to start it by, and `file` is where Windows sees it. */
  async findAgy(name = 'agy'): Promise<{ path: string; file: string }> {
    await this.connect();
    const [path, real] = (await this.run(finder, [this.survey.searchPath, name])).split('\n');
    if (path && real) return { path, file: toHost(this.survey.mounts, real) };
    throw new AgyError({
      kind: 'missing-binary',
      what: `${name} was not found in the WSL distribution "${this.distro}"`,
      fix: 'Install the Antigravity CLI there, or set the option "binary" to its Linux path, from the root.',
    });
  }

  /** Node's `spawn`, for a program in Linux. It gets the variables that `crossing` or the user's WSLENV names. */
  spawner(crossing: string[], searchPath = this.survey.searchPath): typeof spawn {
    const names = crossing.filter((name) => name !== 'PATH');
    return ((program: string, args: string[], { cwd, env = {}, ...options }: SpawnOptions) => {
      const theirs = (env.WSLENV ?? '').split(':').filter((entry) => !names.includes(entry.split('/')[0] ?? ''));
      const ours = names.filter((name) => name in env).map((name) => `${name}/u`);
      const WSLENV = [...theirs, ...ours].filter(Boolean).join(':');
      const words = [this.onDrive(String(cwd)), searchPath, program, ...this.withGuestPaths(args)];
      return spawn(...wslCommand(this.distro, starter, words), { ...options, env: { ...env, ...inUtf8, WSLENV } });
    }) as typeof spawn;
  }

  /** agy's arguments, as it needs them in Linux. */
  withGuestPaths(args: string[]): string[] {
    return args.map((arg, place) =>
      /^--(add-dir|log-file)$/.test(args[place - 1] ?? '')
        ? this.onDrive(arg)
        : arg.replace(/(?<=^--gemini_dir=).*/s, (path) => this.onDrive(path)),
    );
  }

  run(script: string, args: string[]): Promise<string> {
    return runScript(this.distro, script, args);
  }

  runNow(script: string, args: string[]): string {
    return runScriptNow(this.distro, script, args);
  }

  private get survey(): Survey {
    this.known ??= readSurvey(this.distro, this.runNow(surveyScript, surveyArgs()));
    return this.known;
  }

  /** With `..` left as it is, for `follow`. */
  private under(folder: string, path: string): string {
    return posix.isAbsolute(path) ? path : `${this.toGuest(folder) ?? this.onDrive(folder)}/${path}`;
  }
}
