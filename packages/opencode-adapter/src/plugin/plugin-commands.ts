import { AgyError, oneLine } from '@opencode-agy/engine';
import type { Adapter } from '../adapter.ts';
import { showStatus } from '../tools/status/status-tool.ts';

/** A slash command that calls no model of the chat's, written once for both hosts. */
export interface PluginCommand {
  name: string;
  description: string;
  run(adapter: Adapter, text: string, context: CommandContext): Promise<Output>;
}

export interface CommandContext {
  sessionId: string;
  /** Puts a message on the screen while the command goes on. */
  show(text: string): Promise<unknown>;
  /** Has agy do a task that the user typed, on the selected model if that is agy's, and returns the report. */
  perform(task: string, signal: AbortSignal, progress: (line: string) => void): Promise<string>;
}

export interface Output {
  text: string;
  /** The chat's model should read it with the next message. */
  forModel?: boolean;
  hasFailed?: boolean;
}

/** Stops the tasks of a chat. The chat is idle while they run, so the host's own Stop is not offered. */
const stoppers = new Map<AbortController, string>();

export const pluginCommands: PluginCommand[] = [
  { name: 'agy-ask', description: 'Hand a task to agy; "stop" ends it', run: ask },
  {
    name: 'agy-status',
    description: 'Show the limiter and breaker for agy; "reset" closes the breaker',
    run: async (adapter, text) => ({ text: await showStatus(adapter, text) }),
  },
];

/** The hosts show nothing when a command throws, so a failure is output too. */
export const runCommand = (
  command: PluginCommand,
  adapter: Adapter,
  text: string,
  context: CommandContext,
): Promise<Output> =>
  command
    .run(adapter, text.trim(), context)
    .catch((error) => ({ text: AgyError.from(error).message, hasFailed: true }));

async function ask(adapter: Adapter, task: string, { sessionId, show, perform }: CommandContext): Promise<Output> {
  if (!task) return { text: 'Usage: /agy-ask <task>', hasFailed: true };
  if (task === 'stop') {
    const running = [...stoppers].filter(([, chat]) => chat === sessionId);
    for (const [stopper] of running) stopper.abort();
    return { text: running.length > 0 ? 'Stopping agy.' : 'agy has no task of this chat to stop.' };
  }
  const stopper = new AbortController();
  stoppers.set(stopper, sessionId);
  const progress = (text: string): void => adapter.host?.tellTui({ type: 'progress', sessionId, text });
  try {
    await show(`agy is working on "${oneLine(task, 200)}". "/agy-ask stop" ends it.`);
    const report = await perform(task, stopper.signal, progress);
    return { text: `/agy-ask ${task}\n\n${report}`, forModel: true, hasFailed: report.startsWith('PARTIAL:') };
  } finally {
    stoppers.delete(stopper);
  }
}
