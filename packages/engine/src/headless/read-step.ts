import type { Step } from '../events/events.ts';
import { readAction } from '../events/read-action.ts';
import type { StepUpdate } from './wire.ts';

const commandHeader = /^(?:\w+ At: .*\n){0,2}Command exited with code (-?\d+)\.\s*(?:Command output:\n)?/;

/** There is no call id, but the index keeps counting across a conversation's turns and processes. */
export function readStep(update: StepUpdate, earlier: Step | undefined, conversation: string, directory: string): Step {
  const { tool_info: info, state, duration_seconds: seconds } = update;
  const name = update.tool_name ?? earlier?.name ?? 'tool';
  const input = info?.parameters ?? update.subagent_info?.subagents[0] ?? earlier?.input ?? {};
  const action = readAction(name, input, directory);
  const output = info?.error?.message ?? info?.output;
  const header = action.kind === 'command' ? commandHeader.exec(output ?? '') : null;
  return {
    id: `${conversation}:${update.step_index}`,
    name,
    input,
    action,
    status: state === 'DONE' ? 'done' : state === 'ERROR' ? 'failed' : 'running',
    directory,
    // One of agy's own rules or hooks was asked, and kept it from running.
    judged: state === 'ERROR' && /denied/i.test(output ?? ''),
    output: header ? output?.slice(header[0].length) : output,
    exitCode: header ? Number(header[1]) : undefined,
    durationMs: seconds === undefined ? undefined : seconds * 1000,
  };
}
