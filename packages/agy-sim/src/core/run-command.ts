import { type ChildProcess, spawn } from 'node:child_process';
import { record } from '../runtime/control.ts';
import { beforeShutDown } from '../runtime/exit.ts';
import { unlessAborted } from '../runtime/timing.ts';
import { since } from '../runtime/version.ts';
import type { ToolStep } from '../steps.ts';
import { localTime } from './transcript.ts';
import type { Turn } from './turn.ts';
import type { ToolOutcome } from './view.ts';

/** Commands that still run, each with its conversation. */
const running = new Map<ChildProcess, string>();
beforeShutDown(() => stopCommands());

export async function runCommand(turn: Turn, step: Extract<ToolStep, { run: string }>): Promise<ToolOutcome> {
  const { conversation, cwd, protocol } = turn.session;
  const createdAt = localTime();
  const child = spawn(step.run, {
    shell: true,
    // Its own process group, so that killing agy's group misses it.
    detached: true,
    cwd: protocol === 'acp' && !since('1.5.13') ? process.cwd() : cwd,
    env: { ...process.env, ANTIGRAVITY_CONVERSATION_ID: conversation.id },
    stdio: ['ignore', 'pipe', 'pipe'],
  });
  running.set(child, conversation.id);
  if (child.pid) record({ type: 'spawn', conversationId: conversation.id, command: step.run, commandPid: child.pid });

  let output = '';
  for (const stream of [child.stdout, child.stderr]) {
    stream.setEncoding('utf8').on('data', (text: string) => {
      output += text;
    });
  }
  const closed = new Promise<number>((resolve) => {
    child.on('error', () => resolve(127)).on('close', (code) => resolve(code ?? -1));
  }).finally(() => running.delete(child));

  // Headless agy holds every later step back until a background command has ended.
  if (step.unfinished || (step.background && protocol === 'acp')) {
    return { status: 'completed', result: `Created At: ${createdAt}\nThe command is running in the background.` };
  }
  const exitCode = await unlessAborted(closed, turn.signal);
  // agy runs commands in a terminal, hence the line ends.
  const report = `Command exited with code ${exitCode}.\n\nCommand output:\n${output.replace(/\r?\n/g, '\r\n')}`;
  const result = `Created At: ${createdAt}\nCompleted At: ${localTime()}\n${report}`;
  const summary = since('1.5') ? result : report;
  return { status: 'completed', result, exitCode, summary: step.background ? undefined : summary };
}

export function countCommands(): number {
  return running.size;
}

/** Ends the commands of one conversation, or of all. */
export function stopCommands(conversationId?: string): void {
  for (const [child, owner] of running) {
    if (!child.pid || (conversationId && owner !== conversationId)) continue;
    try {
      process.kill(-child.pid, 'SIGKILL');
    } catch {
      child.kill('SIGKILL');
    }
  }
}
