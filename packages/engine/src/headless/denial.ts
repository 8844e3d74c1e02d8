import { join } from 'node:path';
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
  const named = suspects.filter((step) => actions.includes(permissionOf(step).action));
  return named.length > 0 ? named : suspects.slice(-1);
}

export function denialError(step: Step, { mode, account }: ConversationSpec): AgyError {
  const { action, target } = permissionOf(step);
  const rule = `${action}(${oneLine(target, 200)})`;
  const settings = join(account.agyDir, 'antigravity-cli', 'settings.json');
  const reason =
    mode === 'plan'
      ? 'Plan mode is read-only.'
      : `In headless mode it cannot ask you. Add that rule to "permissions.allow" in ${settings}, or set the option "permissions" to "allow". Then ask agy to go on.`;
  return new AgyError({
    kind: 'forbidden',
    message: `agy was denied ${oneLine(step.name)}, which needs ${rule}. ${reason}`,
  });
}

/** A step in the terms of agy's own permission rules. */
function permissionOf({ action, input, name }: Step): { action: string; target: string } {
  switch (action.kind) {
    case 'command':
      return { action: 'command', target: action.command };
    case 'edit':
      return { action: 'write_file', target: action.path };
    case 'read':
    case 'search':
      return { action: 'read_file', target: action.path ?? '*' };
    case 'fetch':
      return { action: 'read_url', target: URL.canParse(action.url) ? new URL(action.url).hostname : action.url };
    default:
      return {
        action: 'mcp',
        target: name === 'call_mcp_tool' ? `${input.ServerName}/${input.ToolName}` : '<server>/*',
      };
  }
}
