import { spawn } from 'node:child_process';
import { dirname } from 'node:path';
import { record, scenario } from '../runtime/control.ts';
import type { Json } from '../script/steps.ts';
import type { Hook } from './find-hooks.ts';

const LONGEST_TIMER_MS = 2 ** 31 - 1;
const TOOL_FIELDS = ['decision', 'reason', 'overwrite', 'permissionOverrides'];
const DECISIONS = ['allow', 'deny', 'auto_approve', 'ask', 'force_ask', 'deny_unless_prior_grant'];

export interface HookReply {
  /** Why the hook gave no usable answer, in agy's words. */
  failure?: string;
  decision?: string;
  reason?: string;
  terminationBehavior?: string;
  injectSteps?: { systemMessage?: { systemMessage?: string }; userMessage?: string; ephemeralMessage?: string }[];
}

interface Run {
  /** Null after a signal, which includes a timeout. */
  exitCode: number | null;
  stdout: string;
  stderr: string;
}

export async function runHook(hook: Hook, input: Json): Promise<HookReply> {
  const { event, file, command } = hook;
  const { exitCode, stdout, stderr } = await runShell(hook, JSON.stringify(input));
  record({ type: 'hook', event, conversationId: String(input.conversationId), file, command, input, exitCode, stdout });
  try {
    if (exitCode === 0) return parseReply(hook, stdout);
    const status = exitCode === null ? 'signal: killed' : `exit status ${exitCode}`;
    throw new Error(`command failed: ${status}, stderr: ${stderr.trim()}`);
  } catch (error) {
    return { failure: `JSON hook "${hook.id}" failed: ${(error as Error).message}` };
  }
}

function runShell({ command, file, timeoutSeconds }: Hook, input: string): Promise<Run> {
  if (scenario.hooks === 'unrunnable') {
    return Promise.resolve({ exitCode: 127, stdout: '', stderr: `sh: 1: ${command}: not found` });
  }
  // Node, like agy, hands cmd a quote as `\"`, which breaks a command that has one.
  const [shell, flag, argv0] = process.platform === 'win32' ? ['cmd', '/c', 'cmd'] : ['/bin/sh', '-c', 'sh'];
  const child = spawn(shell, [flag, command], { argv0, cwd: dirname(file) });
  const output = { stdout: '', stderr: '' };
  for (const name of ['stdout', 'stderr'] as const) {
    child[name].setEncoding('utf8').on('data', (text: string) => {
      output[name] += text;
    });
  }
  child.stdin.on('error', () => undefined).end(input);

  return new Promise((resolve) => {
    const end = (exitCode: number | null): void => {
      clearTimeout(timer);
      resolve({ exitCode, ...output });
    };
    const kill = (): void => {
      child.kill('SIGKILL');
      end(null);
    };
    const timer = setTimeout(kill, Math.min(timeoutSeconds * 1000, LONGEST_TIMER_MS));
    child.on('error', () => end(127)).on('close', end);
  });
}

/** Before a tool, `{}` and an unknown field are failures too; only empty output says nothing. */
function parseReply({ event }: Hook, stdout: string): HookReply {
  if (!stdout.trim()) return {};
  const reply = JSON.parse(stdout) ?? {};
  if (event !== 'PreToolUse') return reply;
  const unknown = Object.keys(reply).find((field) => !TOOL_FIELDS.includes(field));
  if (unknown) throw new Error(`unknown field "${unknown}"`);
  if (!DECISIONS.includes(reply.decision)) throw new Error(`unknown decision "${reply.decision ?? ''}"`);
  return reply;
}
