import { type ChildProcess, spawn } from 'node:child_process';
import type { Session } from '../core/session.ts';
import { localTime } from '../core/transcript.ts';
import type { Turn } from '../core/turn.ts';
import { gateInShell, record } from '../runtime/control.ts';
import { beforeShutDown } from '../runtime/exit.ts';
import { unlessAborted } from '../runtime/timing.ts';
import { since } from '../runtime/version.ts';
import type { StepWith } from '../script/steps.ts';
import type { Tool, ToolResult } from './tool.ts';

const running = new Set<ChildProcess>();
/** `agy acp` leaves these running when it exits. */
const inBackground = new WeakSet<ChildProcess>();
beforeShutDown((reason) => {
  for (const child of running) if (!inBackground.has(child) || reason === 'folder removed') kill(child);
});

export function commandTool({ session, signal }: Turn, step: StepWith<'run'>): Tool {
  const { run: CommandLine, waitMs = 5000, daemon } = step;
  return {
    name: 'run_command',
    kind: 'execute',
    title: CommandLine,
    input: { CommandLine, ...(daemon && { IsDaemon: true }), WaitMsBeforeAsync: waitMs, toolSummary: 'Run a command' },
    permission: { action: 'command', target: CommandLine },
    async run(_call, closeLater) {
      const { child, ended } = start(session, step);
      if (step.unfinished) return { status: 'completed', result: 'The command is running in the background.' };
      const prompt = daemon ? undefined : await unlessAborted(within(waitMs, ended), signal);
      if (prompt) return prompt;

      const waiting = daemon ? undefined : { whole: step.waiting ?? 'I am waiting for the command to finish.' };
      if (session.protocol === 'headless' && waiting) {
        // Headless agy holds every later step back until the command has ended, and then shows no output.
        const result = await unlessAborted(ended, signal);
        return { ...result, summary: undefined, job: { done: Promise.resolve(result.result), steps: [], waiting } };
      }
      if (session.protocol === 'acp') inBackground.add(child);
      const done = ended.then((result) => closeLater(result).then(() => result.result));
      return { status: 'running', job: { done, steps: [], waiting } };
    },
  };
}

export function countCommands(): number {
  return running.size;
}

function start(session: Session, step: StepWith<'run'>): { child: ChildProcess; ended: Promise<ToolResult> } {
  const { conversation, cwd, protocol } = session;
  const { signal } = session.work;
  const createdAt = localTime();
  const script = step.until ? [`${gateInShell(step.until)}; exec /bin/sh -c "$0"`, step.run] : [step.run];
  const isWindows = process.platform === 'win32';
  if (isWindows && step.until) throw new Error('The simulator cannot hold a command back on Windows.');
  const child = spawn(isWindows ? step.run : '/bin/sh', isWindows ? [] : ['-c', ...script], {
    shell: isWindows,
    // Its own process group, so that killing agy's group misses it.
    detached: !isWindows,
    cwd: protocol === 'acp' && !since('1.5.13') ? process.cwd() : cwd,
    env: { ...process.env, ANTIGRAVITY_CONVERSATION_ID: conversation.id },
    stdio: ['ignore', 'pipe', 'pipe'],
  });
  const cancel = (): void => kill(child);
  signal.addEventListener('abort', cancel);
  running.add(child);
  if (child.pid) record({ type: 'spawn', conversationId: conversation.id, command: step.run, commandPid: child.pid });

  let output = '';
  for (const stream of [child.stdout, child.stderr]) {
    stream.setEncoding('utf8').on('data', (text: string) => {
      output += text;
    });
  }
  const closed = new Promise<number>((resolve) => {
    child.on('error', () => resolve(127)).on('close', (code) => resolve(code ?? -1));
  }).finally(() => {
    running.delete(child);
    signal.removeEventListener('abort', cancel);
  });
  const ended = unlessAborted(closed, signal).then(
    (exitCode) => describeEnd(createdAt, exitCode, output),
    (): ToolResult => ({ status: 'cancelled', result: 'The step was cancelled.' }),
  );
  return { child, ended };
}

function describeEnd(createdAt: string, exitCode: number, output: string): ToolResult {
  // agy runs commands in a terminal, hence the line ends.
  const shown = `Command output:\n${output.replace(/\r?\n/g, '\r\n')}`;
  const report = `Command exited with code ${exitCode}.\n\n${output || !since('1.5') ? shown : 'No output from the command.'}`;
  const result = `Created At: ${createdAt}\nCompleted At: ${localTime()}\n${report}`;
  return { status: 'completed', result, exitCode, summary: since('1.5') ? result : report };
}

/** Undefined if the promise takes longer. With no time at all, it always does. */
function within<T>(ms: number, promise: Promise<T>): Promise<T | undefined> {
  return new Promise((resolve) => {
    if (!ms) return resolve(undefined);
    const timer = setTimeout(() => resolve(undefined), ms);
    void promise.then(resolve).finally(() => clearTimeout(timer));
  });
}

function kill(child: ChildProcess): void {
  try {
    if (child.pid) process.kill(-child.pid, 'SIGKILL');
  } catch {
    child.kill('SIGKILL');
  }
}
