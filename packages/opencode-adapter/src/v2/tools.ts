import type { Plugin } from '@opencode/plugin';
import { providerId } from '../host.ts';
import type { Instance } from '../plugin/instance.ts';
import { pluginTools } from '../plugin/plugin-tools.ts';
import type { ToolContext } from '../tools/plugin-tool.ts';
import type { Prompts } from './prompts.ts';

// Without this a tool is offered only to the host's code-running tool.
const options = { codemode: false } as const;

export async function addTools(context: Plugin.Context, instance: Instance, prompts: Prompts): Promise<void> {
  await context.tool.transform((tools) => {
    for (const { name, description, parameters, required = [], run } of pluginTools(instance)) {
      tools.add({
        ...{ name, description, options, input: { type: 'object', properties: parameters, required } },
        async execute(args, call) {
          await noteKey(context, instance);
          const progress = (title: string): void => void call.progress({ title }).catch(() => {});
          return {
            content: await run(
              await instance.adapter(),
              args as Record<string, unknown>,
              toolContext(prompts, call, progress),
            ),
          };
        },
      });
    }
  });
}

/** The provider gets the key from /connect only once a chat uses an agy model. */
export async function noteKey({ integration: { connection } }: Plugin.Context, instance: Instance): Promise<void> {
  const active = await connection.active(providerId);
  const credential = active && (await connection.resolve(active));
  instance.connectedKey = credential?.type === 'key' ? credential.key : undefined;
}

export function toolContext(
  prompts: Prompts,
  { sessionID, agent, signal }: { sessionID: string; agent: string; signal: AbortSignal },
  progress: ToolContext['progress'],
): ToolContext {
  const asker = prompts.asker({ sessionID, agent });
  return { sessionId: sessionID, agent, signal, asker, progress };
}
