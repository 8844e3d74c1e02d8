import { AgyError } from '../errors/agy-error.ts';
import type { Step } from '../events/events.ts';
import { oneLine } from '../text/plain-text.ts';
import type { ConversationSpec } from '../transport/transport.ts';
import type { Result } from './wire.ts';

/** Which of the steps that ended a turn agy denied, for want of a way to ask. */
export function deniedSteps(doubtful: Step[], result: Result, stderr: string[]): Step[] {
  const said = stderr.flatMap((line) => /"(\w+)" permission.*auto-denied/.exec(line)?.[1] ?? []);
  // Absent before 1.1.27, and it keeps earlier turns' denials, so it cannot make an ordinary failure one.
  const actions = [...said, ...(result.denied_actions ?? []).map(({ action }) => action)];
  if (actions.length === 0) return [];
  const suspects = doubtful.filter((step) => said.length > 0 || step.status === 'done' || step.judged);
  const named = suspects.filter((step) => actions.includes(permissionOf(step)));
  return named.length > 0 ? named : suspects.slice(-1);
}

export function denialError({ name, action }: Step, { mode }: ConversationSpec): AgyError {
  const target = action.kind === 'command' ? action.command : 'path' in action ? action.path : undefined;
  const what = `agy denied itself ${oneLine(name)}${target ? ` (${oneLine(target, 200)})` : ''}, because it wanted to ask first and its headless mode cannot`;
  const skipping = mode === 'plan' ? 'leave plan mode and set' : 'set';
  const fix = `Use ACP, which needs agy 1.5.13, or ${skipping} the option "permissions" to "allow". Then ask agy to go on.`;
  return new AgyError({ kind: 'forbidden', what, fix });
}

/** agy's name for the permission that a step needs. */
function permissionOf({ action }: Step): string {
  const names: Record<string, string> = {
    command: 'command',
    edit: 'write_file',
    read: 'read_file',
    search: 'read_file',
    fetch: 'read_url',
  };
  return names[action.kind] ?? 'mcp';
}
