import type { Plugin } from '@opencode/plugin';
import type { Instance } from '../plugin/instance.ts';
import { pluginCommands, runCommand } from '../plugin/plugin-commands.ts';
import type { Prompts } from './prompts.ts';
import { noteKey, toolContext } from './tools.ts';

export async function addCommands(context: Plugin.Context, instance: Instance, prompts: Prompts): Promise<void> {
  const perform = async (sessionID: string, prompt: string, signal: AbortSignal): Promise<string> => {
    const { callAgy } = await import('../tools/delegate/call-agy.ts');
    const { agent = 'build' } = await context.session.get({ sessionID });
    await noteKey(context, instance);
    // A command has no card to show progress on.
    return callAgy(
      await instance.adapter(),
      { prompt },
      toolContext(prompts, { sessionID, agent, signal }, () => {}),
      'user',
    );
  };
  await context.command.transform((commands) => {
    for (const command of pluginCommands) {
      commands.add({
        name: command.name,
        description: command.description,
        async execute({ sessionID, prompt }) {
          const { text } = await runCommand(command, await instance.adapter(), prompt.text, {
            sessionId: sessionID,
            perform: (task, signal) => perform(sessionID, task, signal),
          });
          // The user sees the description. The host has no message that the model does not see.
          await context.session.synthetic({ sessionID, text, description: text, resume: false });
        },
      });
    }
  });
}
