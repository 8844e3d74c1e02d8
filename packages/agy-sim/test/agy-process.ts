import { type ChildProcessWithoutNullStreams, spawn, spawnSync } from 'node:child_process';
import { EventEmitter, once } from 'node:events';
import { mkdirSync, mkdtempSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import split2 from 'split2';
import { onTestFinished } from 'vitest';
import { createSim, type Scenario, type Sim, type Step } from '../src/index.ts';

export interface Launch {
  cwd?: string;
  env?: Record<string, string>;
}

/** A running simulator, as a client sees it. Its home is the simulator's folder. */
export class AgyProcess<Line> {
  readonly child: ChildProcessWithoutNullStreams;
  readonly sim: Sim;
  readonly cwd: string;
  readonly exited: Promise<number | null>;
  readonly stdout: string[] = [];
  stderr = '';
  protected readonly events = new EventEmitter();

  constructor(sim: Sim, args: string[], { cwd = tempDir(), env }: Launch = {}) {
    this.sim = sim;
    this.cwd = cwd;
    this.child = spawn(sim.binary, args, { cwd, env: { ...process.env, HOME: sim.dir, TMPDIR: sim.dir, ...env } });
    this.child.stdin.on('error', () => undefined);
    this.child.stderr.on('data', (data) => {
      this.stderr += data;
    });
    this.child.stdout.pipe(split2()).on('data', (line: string) => {
      this.stdout.push(line);
      this.events.emit('line', line);
    });
    this.exited = once(this.child, 'close').then(([code]) => code);
    onTestFinished(() => void this.child.kill('SIGKILL'));
  }

  get lines(): Line[] {
    return this.stdout.map((line) => JSON.parse(line));
  }

  send(message: object): void {
    this.child.stdin.write(`${JSON.stringify(message)}\n`);
  }

  /** The first line from index `from` on that matches, past or future. */
  async line(matches: (line: Line) => unknown, from = 0): Promise<Line> {
    for (let index = from; ; index++) {
      while (index >= this.stdout.length) await once(this.events, 'line');
      const line: Line = JSON.parse(this.stdout[index] ?? '');
      if (matches(line)) return line;
    }
  }

  /** Closes the input, and resolves with the exit code. */
  end(): Promise<number | null> {
    this.child.stdin.end();
    return this.exited;
  }
}

export function scripted(steps: Step[], scenario?: Scenario): Sim {
  return createSim({ ...scenario, rules: [{ when: '', steps }] });
}

/** Writes a file, with its folders. An object becomes JSON. */
export function put(folder: string, name: string, content: string | object): void {
  const path = join(folder, name);
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, typeof content === 'string' ? content : JSON.stringify(content));
}

/** The folder of a conversation's transcript and artifacts. */
export function brain(sim: Sim, conversationId = ''): string {
  return join(sim.dir, '.gemini/antigravity-cli/brain', conversationId);
}

/** A container's first process may never reap an orphan, so a zombie counts as ended. */
export function isRunning(pid: number): boolean {
  return /^[^Z]/.test(spawnSync('ps', ['-o', 'stat=', '-p', String(pid)], { encoding: 'utf8' }).stdout.trim());
}

export function tempDir(): string {
  return mkdtempSync(join(tmpdir(), 'project-'));
}
