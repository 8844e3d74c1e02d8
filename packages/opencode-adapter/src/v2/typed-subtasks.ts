import type { Plugin } from '@opencode/plugin';

const opening = 'You are a subagent spawned by another session.';

/**
 * A command with `subtask` runs in a child chat, like a model's subagent. But a person typed it. No hook sees a
 * command, so it is known by its title, and by the parent's model having started no subagent.
 */
export async function watchTypedSubtasks(
  context: Plugin.Context,
): Promise<(child: { parentID?: string; title?: string }, text: string) => Promise<boolean>> {
  /** The session of each call of the tool `subagent` that is running. */
  const calls = new Map<string, string>();
  await context.tool.hook('execute.before', ({ tool, id, sessionID }) => {
    if (tool === 'subagent') calls.set(id, sessionID);
  });
  await context.tool.hook('execute.after', ({ id }) => void calls.delete(id));
  return async ({ parentID, title }, text) => {
    if (!parentID || !text.startsWith(opening) || [...calls.values()].includes(parentID)) return false;
    return (await context.command.list()).data.some(({ name, description }) => (description ?? name) === title);
  };
}
