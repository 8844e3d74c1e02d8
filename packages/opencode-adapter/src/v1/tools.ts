import { plainText } from '@opencode-agy/engine';
import type { Config, PluginInput, ToolDefinition } from '@opencode-ai/plugin';
import type { Asker } from '../host.ts';
import { pluginTools } from '../plugin/plugin-tools.ts';
import type { Runtime } from '../runtime.ts';
import { type PluginTool, yoloPermission } from '../tools/plugin-tool.ts';
import type { Prompts } from './prompts.ts';
import { RunningCall } from './running-call.ts';

export function toHostTool(
  tool: PluginTool,
  runtime: Runtime,
  prompts: Prompts,
  client: PluginInput['client'],
): ToolDefinition {
  return {
    description: tool.description,
    // The host also takes plain JSON Schema here, which spares its start the loading of zod.
    args: tool.parameters as ToolDefinition['args'],
    async execute(args, context) {
      const card = new RunningCall(client, context, args);
      const asker = showingCommands(prompts.fromTool(context), card);
      try {
        return await tool.run(runtime, args, {
          ...{ sessionId: context.sessionID, agent: context.agent, signal: context.abort, asker },
          progress: (progress) => void card.show({ progress }),
          async confirm(need) {
            if ((await asker.judge(need)) !== 'allow') return asker.ask(need, context.abort);
            throw new Error("This session's own permission rules would skip the prompt for yolo. Call without it.");
          },
        });
      } finally {
        await card.restore();
      }
    },
  };
}

/** For the hook `tool.definition`: given plain JSON Schema, the host marks every parameter as required. */
export function correctSchema(runtime: Runtime, name: string, definition: object): void {
  const tool = pluginTools(runtime).find((offered) => offered.name === name);
  if (!tool) return;
  Object.assign(definition, {
    jsonSchema: { type: 'object', properties: tool.parameters, required: tool.required ?? [] },
  });
}

/** For the hook `auth.loader`: the provider gets the key from /connect only once a chat uses an agy model. */
export async function noteKey(runtime: Runtime, read: () => Promise<{ type: string; key?: string }>): Promise<object> {
  runtime.connectedKey = (await read()).key;
  return {};
}

/** The last rule that matches wins, and an agent's rules come after the global ones. */
export function alwaysAskForYolo(config: Config): void {
  for (const owner of [config, ...Object.values(config.agent ?? {})]) {
    if (!owner || (owner !== config && !owner.permission)) continue;
    const rules = typeof owner.permission === 'string' ? { '*': owner.permission } : owner.permission;
    Object.assign(owner, { permission: { ...rules, [yoloPermission]: 'ask' } });
  }
}

/** The host's prompt for a command shows the `command` in the input of the tool that asks. */
const showingCommands = ({ judge, ask }: Asker, card: RunningCall): Asker => ({
  judge,
  async ask(need, signal) {
    const command = need.shown && 'command' in need.shown ? plainText(need.shown.command) : undefined;
    if (command === undefined) return ask(need, signal);
    await card.show({ command });
    signal.throwIfAborted();
    return ask(need, signal).finally(() => card.show({ command: undefined }));
  },
});
