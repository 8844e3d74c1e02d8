import type { Plugin } from '@opencode/plugin';
import { providerId } from '../host.ts';
import { agyCommands } from '../plugin/agy-commands.ts';
import type { Instance } from '../plugin/instance.ts';
import { type Output, pluginCommands, runCommand } from '../plugin/plugin-commands.ts';
import type { Prompts } from './prompts.ts';
import { noteKey, toolContext } from './tools.ts';

export async function addCommands(context: Plugin.Context, instance: Instance, prompts: Prompts): Promise<void> {
  const perform = async (
    sessionID: string,
    prompt: string,
    signal: AbortSignal,
    progress: (line: string) => void,
  ): Promise<string> => {
    const { callAgy } = await import('../tools/delegate/call-agy.ts');
    const { agent = 'build', model } = await context.session.get({ sessionID });
    await noteKey(context, instance);
    const variant = model?.variant === 'default' ? undefined : model?.variant;
    const { withVariant } = await import('../read-call/read-call.ts');
    const selected =
      model?.providerID === providerId ? withVariant(model.id, { variant }, instance.options) : undefined;
    return callAgy(
      await instance.adapter(),
      { prompt, model: selected },
      toolContext(prompts, { sessionID, agent, signal }, progress),
      'user',
    );
  };
  await context.command.transform((commands) => {
    for (const command of pluginCommands) {
      commands.add({
        name: command.name,
        description: command.description,
        async execute({ sessionID, prompt }) {
          const output = await runCommand(command, await instance.adapter(), prompt.text, {
            sessionId: sessionID,
            show: (text) => post(context, sessionID, { text }),
            perform: (...task) => perform(sessionID, ...task),
          });
          await post(context, sessionID, output);
        },
      });
    }
  });
}

/** Adds agy's own commands, and returns the way to show those that it has listed since. */
export async function addAgyCommands(context: Plugin.Context, instance: Instance): Promise<() => void> {
  const { command, session } = context;
  let listed = agyCommands(instance);
  await command.transform((commands) => {
    for (const { name, description, message, refusal } of listed) {
      commands.add({
        ...{ name, description },
        async execute({ sessionID, prompt, delivery }) {
          if ((await session.get({ sessionID })).model?.providerID === providerId)
            await session.prompt({ ...prompt, sessionID, delivery, text: message(prompt.text) });
          else await post(context, sessionID, { text: refusal });
        },
      });
    }
  });
  return () => {
    const earlier = JSON.stringify(listed);
    listed = agyCommands(instance);
    if (JSON.stringify(listed) !== earlier) command.reload().catch(() => {});
  };
}

/** The user sees the description. The host has no message that a model does not see, but agy is sent no reminders. */
function post({ session }: Plugin.Context, sessionID: string, { text, forModel }: Output): Promise<unknown> {
  const stored = forModel ? text : `<system-reminder>\n${text}\n</system-reminder>`;
  return session.synthetic({ sessionID, text: stored, description: text, resume: false });
}
