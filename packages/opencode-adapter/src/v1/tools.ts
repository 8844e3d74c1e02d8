import type { PluginInput, ToolDefinition } from '@opencode-ai/plugin';
import type { Instance } from '../plugin/instance.ts';
import { pluginTools } from '../plugin/plugin-tools.ts';
import type { PluginTool } from '../tools/plugin-tool.ts';
import type { Prompts } from './prompts.ts';
import { RunningCall } from './running-call.ts';

export function toHostTool(
  tool: PluginTool,
  instance: Instance,
  prompts: Prompts,
  client: PluginInput['client'],
): ToolDefinition {
  return {
    description: tool.description,
    // The host also takes plain JSON Schema here, which spares its start the loading of zod.
    args: tool.parameters as ToolDefinition['args'],
    async execute(args, context) {
      const card = new RunningCall(client, context, args);
      const asker = prompts.fromTool(context, (input) => card.showPrompt(input));
      try {
        return await tool.run(await instance.adapter(), args, {
          ...{ sessionId: context.sessionID, agent: context.agent, signal: context.abort, asker },
          progress: (progress) => void card.show({ progress }),
        });
      } finally {
        await card.restore();
      }
    },
  };
}

/** For the hook `tool.definition`: given plain JSON Schema, the host marks every parameter as required. */
export function correctSchema(instance: Instance, name: string, definition: object): void {
  const tool = pluginTools(instance).find((offered) => offered.name === name);
  if (!tool) return;
  Object.assign(definition, {
    jsonSchema: { type: 'object', properties: tool.parameters, required: tool.required ?? [] },
  });
}
