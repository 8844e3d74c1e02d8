import { readCommandOutput } from '../events/command-output.ts';
import type { Step } from '../events/events.ts';
import { readAction } from '../events/read-action.ts';
import type { Guest } from '../wsl/guest.ts';
import type { StepUpdate } from './wire.ts';

/** There is no call id, but the index keeps counting across a conversation's turns and processes. */
export const stepId = (conversation: string, index: number): string => `${conversation}:${index}`;

/** `hooked` is the step as the hook saw it: the stream leaves out a file's content and an edit's text. */
export function readStep(
  update: StepUpdate,
  earlier: Step | undefined,
  known: { id: string; directory: string; hooked?: Step; guest?: Guest },
): Step {
  const { id, directory, hooked, guest } = known;
  const { tool_info: info, state, duration_seconds: seconds } = update;
  const name = update.tool_name ?? earlier?.name ?? 'tool';
  const input = hooked?.input ?? info?.parameters ?? update.subagent_info?.subagents[0] ?? earlier?.input ?? {};
  const action = readAction(name, input, directory, {}, guest);
  const output = info?.error?.message ?? info?.output;
  const command = action.kind === 'command' && output !== undefined ? readCommandOutput(output) : undefined;
  return {
    id,
    name,
    input,
    action,
    status: state === 'DONE' ? 'done' : state === 'ERROR' ? 'failed' : 'running',
    directory,
    // One of agy's own rules or hooks was asked, and kept it from running.
    judged: state === 'ERROR' && /denied/i.test(output ?? ''),
    output: command?.output ?? output,
    exitCode: command?.exitCode,
    durationMs: seconds === undefined ? undefined : seconds * 1000,
  };
}
