import { type ChildProcessWithoutNullStreams, spawn } from 'node:child_process';
import { EventEmitter, once } from 'node:events';
import { mkdtempSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import split2 from 'split2';
import { onTestFinished } from 'vitest';
import type { Sim } from '../src/index.ts';

export interface Launch {
  cwd?: string;
  env?: Record<string, string>;
}

/** A running simulator, as a client sees it. Its home is the simulator's folder. */
export class AgyProcess<Line> {
  readonly child: ChildProcessWithoutNullStreams;
  readonly cwd: string;
  readonly exited: Promise<number | null>;
  readonly stdout: string[] = [];
  stderr = '';
  protected readonly events = new EventEmitter();

  constructor(sim: Sim, args: string[], { cwd = tempDir(), env }: Launch = {}) {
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

export function tempDir(): string {
  return mkdtempSync(join(tmpdir(), 'project-'));
}
