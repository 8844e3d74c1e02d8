import { withoutHeader } from '../events/command-output.ts';
import type { Action, Step } from '../events/events.ts';
import { fileAt, readAction } from '../events/read-action.ts';
import type { Guest } from '../wsl/guest.ts';
import type { ToolCall } from './wire.ts';

/** agy repeats the whole call in each update. ACP does not promise that, so `earlier` fills the gaps. */
export function readStep(call: ToolCall, earlier: Step | undefined, directory: string, guest?: Guest): Step {
  const input = call.rawInput ?? earlier?.input ?? {};
  const isRestated = !earlier || (call.rawInput !== undefined && (call.name ?? call.kind) !== undefined);
  const stated = isRestated ? readAction(call.name, input, directory, call, guest) : earlier.action;
  const output = outputOf(call);
  return {
    id: call.toolCallId,
    name: call.name ?? earlier?.name ?? call.title ?? 'tool',
    input,
    action: withDiff(stated, call, directory, guest),
    status: call.status === 'completed' ? 'done' : call.status === 'failed' ? 'failed' : 'running',
    directory,
    judged: false,
    output: output && stated.kind === 'command' ? withoutHeader(output) : output,
    exitCode: typeof call.rawOutput === 'object' ? call.rawOutput.exit_code : undefined,
  };
}

/** A failed step's `rawOutput` is its reason. */
function outputOf({ rawOutput, content, status }: ToolCall): string | undefined {
  if (rawOutput !== undefined) return typeof rawOutput === 'string' ? rawOutput : rawOutput.output;
  const texts =
    status === 'completed' || status === 'failed' ? content?.flatMap((part) => part.content?.text ?? []) : [];
  return texts?.length ? texts.join('\n') : undefined;
}

function withDiff(action: Action, call: ToolCall, directory: string, guest?: Guest): Action {
  const diffs = call.content?.filter((part) => part.type === 'diff') ?? [];
  const [diff] = diffs;
  if (!diff?.path || action.kind === 'command') return action;
  // Judging one file must not let the others through.
  if (diffs.some((other) => other.path !== diff.path)) return { kind: 'other' };
  return { kind: 'edit', path: fileAt(directory, diff.path, guest), oldText: diff.oldText, newText: diff.newText };
}
