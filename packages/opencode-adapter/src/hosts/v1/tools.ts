import type { ToolDefinition } from '@opencode-ai/plugin';
import type { Runtime } from '../../runtime.ts';
import type { PluginTool } from '../../tools/plugin-tool.ts';
import type { Prompts } from './prompts.ts';

export function toHostTool(tool: PluginTool, runtime: Runtime, prompts: Prompts): ToolDefinition {
  return {
    description: tool.description,
    // The host also takes plain JSON Schema here, which spares its start the loading of zod.
    args: tool.parameters as ToolDefinition['args'],
    execute: (args, context) =>
      tool.run(runtime, args, {
        sessionId: context.sessionID,
        agent: context.agent,
        signal: context.abort,
        asker: prompts.fromTool(context),
        progress: (title) => context.metadata({ title }),
      }),
  };
}
