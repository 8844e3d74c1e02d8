import type { Action, Step } from '../events/events.ts';
import { readAction } from '../events/read-action.ts';
import { plainPath } from '../state/paths.ts';
import type { ToolCall } from './wire.ts';

/** agy repeats the whole call in each update. ACP does not promise that, so `earlier` fills the gaps. */
export function readStep(call: ToolCall, earlier: Step | undefined, directory: string): Step {
  const name = call.name ?? earlier?.name ?? call.title ?? 'tool';
  const input = call.rawInput ?? earlier?.input ?? {};
  const stated = earlier && !call.rawInput ? earlier.action : readAction(call.name, input, directory, call);
  return {
    id: call.toolCallId,
    name,
    input,
    action: withDiff(stated, call, directory),
    status: call.status === 'completed' ? 'done' : call.status === 'failed' ? 'failed' : 'running',
    directory,
    judged: earlier?.judged ?? false,
    // A command's output comes after a header of timestamps.
    output: call.rawOutput?.output?.replace(/^Created At: .*\n(?:.*\n){1,4}?(?:Command output:\n|$)/, ''),
    exitCode: call.rawOutput?.exit_code,
  };
}

function withDiff(action: Action, call: ToolCall, directory: string): Action {
  const diffs = call.content?.filter((part) => part.type === 'diff') ?? [];
  const [diff] = diffs;
  if (!diff?.path || action.kind === 'command') return action;
  const path = plainPath(directory, diff.path);
  // Judging one file must not let the others through.
  if (!path || diffs.some((other) => other.path !== diff.path)) return { kind: 'other' };
  return { kind: 'edit', path, oldText: diff.oldText, newText: diff.newText };
}
