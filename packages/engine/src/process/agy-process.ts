import type { ChildProcessWithoutNullStreams, spawn } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import type { Socket } from 'node:net';
import split from 'split2';
import { clientEnvironment } from '../channel/clients.ts';
import { AgyError } from '../errors/agy-error.ts';
import { classify, quoteAgy, withoutSignInLinks } from '../errors/classify.ts';
import { isWindows } from '../state/windows.ts';
import { withoutKeys } from '../text/secrets.ts';
import { agyIsOnWindows, type Guest } from '../wsl/guest.ts';
import { endWithThisProcess } from './live-runs.ts';
import { killTree, listTree, type ProcessRow, type Run, runVariable, signal } from './process-tree.ts';
import { RunLog } from './run-log.ts';

export interface Launch {
  binary: string;
  spawn: typeof spawn;
  args: string[];
  cwd: string;
  env: NodeJS.ProcessEnv;
  stateDir: string;
  graceMs: number;
  guest?: Guest;
}

const longLinesSkipped = { maxLength: 65_536, skipOverflow: true };
/** agy takes up to 3 s to exit after it has said why. */
const lastWordsMs = 10_000;

/** One running agy. It never keeps this process alive, and neither it nor its commands outlive this process. */
export class AgyProcess implements Run {
  readonly id = randomUUID();
  readonly child: ChildProcessWithoutNullStreams;
  readonly log: RunLog;
  /** Settles once agy and its commands are gone, with the error for whoever still needed it. */
  readonly ended: Promise<AgyError>;
  /** The latest lines of stderr. */
  diagnostics: string[] = [];
  readonly commandGroups: number[] = [];
  private lastWords: { line: string; at: number }[] = [];
  private lastOutputAt = 0;
  private reason?: AgyError;

  constructor(private readonly launch: Launch) {
    this.log = new RunLog(launch.stateDir, this.id);
    this.child = launch.spawn(launch.binary, launch.args, {
      cwd: launch.cwd,
      env: { ...launch.env, ...clientEnvironment, [runVariable]: this.id },
      // Its own session, so that it cannot take the terminal from the host. On Windows this would open a console.
      detached: !isWindows,
      windowsHide: true,
    });
    const { stdin, stdout, stderr } = this.child;
    this.child.unref();
    for (const pipe of [stdin, stdout, stderr]) (pipe as Partial<Socket>).unref?.();
    // A write to a dead agy fails; `ended` reports why it died.
    stdin.on('error', () => {});
    // Unlike `on`, this does not start the stream, which is its reader's to do.
    stdout.prependListener('data', () => {
      if (!stdin.writableEnded) this.lastOutputAt = performance.now();
    });
    stderr.pipe(split(longLinesSkipped)).on('data', (line: string) => this.record(line));
    this.ended = this.watch();
  }

  get pid(): number | undefined {
    return this.child.exitCode === null && this.child.signalCode === null ? this.child.pid : undefined;
  }

  get guest(): Guest | undefined {
    return this.launch.guest;
  }

  /** Ends agy politely, then by force. `reason` is what its unfinished requests fail with. */
  async stop(reason?: AgyError): Promise<void> {
    this.reason ??= reason;
    // Or a script that awaits this would run out of work, and exit.
    this.child.ref();
    // Listed first: agy leaves its background commands running, and they are then no longer its children.
    const tree = this.pid ? await listTree(this) : [];
    this.commandGroups.push(...this.commandsIn(tree).map(({ group }) => group));
    // Windows has no polite signal, and once agy has gone it cannot tell which commands were agy's.
    if (agyIsOnWindows(this.guest)) await killTree(this);
    this.child.stdin.end();
    if (this.guest)
      await signal(
        this,
        tree.filter(({ isAgy }) => isAgy),
        'TERM',
      );
    else this.child.kill('SIGTERM');
    const force = setTimeout(() => killTree(this), this.launch.graceMs);
    await this.ended;
    clearTimeout(force);
  }

  async runsCommands(): Promise<boolean> {
    return this.commandsIn(await listTree(this)).length > 0;
  }

  /** Ends one conversation's commands, and leaves the others' running. */
  async killCommandsOf(conversationId: string): Promise<void> {
    const variable = `ANTIGRAVITY_CONVERSATION_ID=${conversationId}`;
    const own = this.commandsIn(await listTree(this)).filter(({ details }) => details.includes(variable));
    await signal(this, own);
  }

  /** agy gives each command its own process group, which tells commands from its workers. */
  private commandsIn(tree: ProcessRow[]): ProcessRow[] {
    const own = this.guest ? tree.find(({ isAgy }) => isAgy)?.group : this.child.pid;
    return tree.filter(({ group }) => group !== own);
  }

  private async watch(): Promise<AgyError> {
    const forget = endWithThisProcess(this, this.launch.stateDir);
    const closed = new Promise((done) => this.child.once('close', done));
    const how = await new Promise<string>((done) => {
      this.child.on('error', (error) => done(error.message));
      this.child.once('exit', (code, signal) => done(signal ?? `exit code ${code}`));
    });
    await killTree(this);
    forget();
    // Its last words may still be in the pipes, but a grandchild can hold those open for ever.
    let patience: NodeJS.Timeout | undefined;
    await Promise.race([closed, new Promise((done) => (patience = setTimeout(done, 200)))]);
    clearTimeout(patience);
    this.child.stdout.destroy();
    this.child.stderr.destroy();
    if (this.child.exitCode !== 0) this.log.write(`agy ended: ${how}`);
    return this.reason ?? this.explainEnd(how);
  }

  private explainEnd(how: string): AgyError {
    const since = (time: number): string[] => this.lastWords.filter(({ at }) => at > time).map(({ line }) => line);
    const recently = performance.now() - lastWordsMs;
    // agy has not stopped over a line that it carried on after, nor over any if it was killed or panicked.
    const lines = since(Math.max(recently, this.lastOutputAt));
    const gaveUp = this.child.signalCode === null && !lines.some((line) => /^(panic|fatal error): /.test(line));
    const stated = classify(lines.slice(-5).join('\n'), this.log.path);
    if (gaveUp && stated.kind !== 'failed') return stated;
    return new AgyError({
      kind: 'crash',
      what: `agy stopped unexpectedly (${how})`,
      fix: 'If it happens again, run `opencode-agy doctor`.',
      detail: quoteAgy(since(recently).slice(-5).join('\n'), this.log.path),
      isTransient: true,
    });
  }

  private record(raw: string): void {
    const line = withoutSignInLinks(withoutKeys(raw));
    this.log.write(line);
    this.diagnostics = [...this.diagnostics.slice(-19), line];
    this.lastWords = [...this.lastWords.slice(-19), { line, at: performance.now() }];
    // agy would now wait a minute for a browser. It does that to signed-in users too, and a new process works.
    if (/^Authentication required\.? (Please visit|<link)/i.test(line)) {
      void this.stop(new AgyError({ ...classify(line), isTransient: true }));
    }
  }
}
