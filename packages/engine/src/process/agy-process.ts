import { type ChildProcessWithoutNullStreams, spawn } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import type { Socket } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import { onExit } from 'signal-exit';
import split from 'split2';
import { AgyError } from '../errors/agy-error.ts';
import { classify, withoutSignInLinks } from '../errors/classify.ts';
import { kill, killTree, listTree } from './process-tree.ts';
import { RunLog } from './run-log.ts';

export interface Launch {
  binary: string;
  args: string[];
  cwd: string;
  env: NodeJS.ProcessEnv;
  stateDir: string;
  graceMs: number;
}

const longLinesSkipped = { maxLength: 65_536, skipOverflow: true };

/** One running agy. It never keeps this process alive, and neither it nor its commands outlive this process. */
export class AgyProcess {
  readonly child: ChildProcessWithoutNullStreams;
  readonly log: RunLog;
  /** Settles once agy and everything that it started are gone, with the error for whoever still needed it. */
  readonly ended: Promise<AgyError>;
  /** The latest lines of stderr. */
  diagnostics: string[] = [];
  private readonly runId = randomUUID();
  private reason?: AgyError;

  constructor(private readonly launch: Launch) {
    this.log = new RunLog(launch.stateDir, this.runId);
    this.child = spawn(launch.binary, launch.args, {
      cwd: launch.cwd,
      env: { ...launch.env, OPENCODE_AGY_RUN: this.runId },
      // Its own session, so that it cannot take the terminal from OpenCode. On Windows this would open a console.
      detached: process.platform !== 'win32',
      windowsHide: true,
    });
    const { stdin, stdout, stderr } = this.child;
    this.child.unref();
    for (const pipe of [stdin, stdout, stderr]) (pipe as Partial<Socket>).unref?.();
    // A write to a dead agy fails; `ended` reports why it died.
    stdin.on('error', () => {});
    stderr.pipe(split(longLinesSkipped)).on('data', (line: string) => this.record(line));
    this.ended = this.watch();
  }

  /** Ends agy politely, then by force. `reason` is what its unfinished requests fail with. */
  async stop(reason?: AgyError): Promise<void> {
    this.reason ??= reason;
    this.child.stdin.end();
    this.child.kill('SIGTERM');
    const force = setTimeout(() => this.kill(), this.launch.graceMs);
    await this.ended;
    clearTimeout(force);
  }

  /** agy gives each command its own process group, which tells commands from its workers. */
  runsCommands(): boolean {
    return listTree(this.pid, this.runId).some((member) => member.group !== this.child.pid);
  }

  /** Ends one conversation's commands, and leaves the others' running. */
  killCommandsOf(conversationId: string): void {
    const theirs = listTree(this.pid, this.runId).filter(
      ({ group, details }) =>
        group !== this.child.pid && details.includes(`ANTIGRAVITY_CONVERSATION_ID=${conversationId}`),
    );
    kill(theirs.map((member) => member.pid));
  }

  /** Undefined once agy has exited, since the number may then be somebody else's. */
  private get pid(): number | undefined {
    return this.child.exitCode === null && this.child.signalCode === null ? this.child.pid : undefined;
  }

  private kill(): void {
    killTree(this.pid, this.runId);
  }

  private async watch(): Promise<AgyError> {
    const forget = onExit(() => this.kill());
    const closed = new Promise((done) => this.child.once('close', done));
    const how = await new Promise<string>((done) => {
      this.child.on('error', (error) => done(error.message));
      this.child.once('exit', (code, signal) => done(signal ?? `exit code ${code}`));
    });
    this.kill();
    forget();
    // Its last words may still be in the pipes, but a grandchild can hold those open for ever.
    await Promise.race([closed, sleep(200)]);
    this.child.stdout.destroy();
    this.child.stderr.destroy();
    if (this.child.exitCode !== 0) this.log.write(`agy ended: ${how}`);
    const crash = {
      kind: 'crash',
      what: `agy stopped unexpectedly (${how})`,
      fix: 'If it happens again, run `opencode-agy doctor`.',
    } as const;
    return this.reason ?? classify(this.diagnostics.slice(-5).join('\n'), this.log.path, crash);
  }

  private record(raw: string): void {
    const key = this.launch.env.GEMINI_API_KEY;
    const line = withoutSignInLinks(key ? raw.replaceAll(key, '<key removed>') : raw);
    this.log.write(line);
    this.diagnostics = [...this.diagnostics.slice(-19), line];
    // agy would now wait a minute for a browser. It does that to signed-in users too, and a new process works.
    if (/^Authentication required\.? (Please visit|<link)/i.test(line)) {
      void this.stop(new AgyError({ ...classify(line), isTransient: true, needsRestart: true }));
    }
  }
}
