import type { Plugin } from '@opencode/plugin';
import type { PluginInput, PluginOptions } from '@opencode-ai/plugin';
import { pluginId } from '../host.ts';

/** Each host loads only its own half: OpenCode 1 calls `server`, and OpenCode 2 calls `setup`. */
export default {
  id: pluginId,
  server: async (input: PluginInput, options?: PluginOptions) =>
    (await import('../v1/server.ts')).server(input, options),
  // OpenCode 1 calls this too, with a smaller context.
  setup: async (context: Plugin.Context) =>
    context.location ? (await import('../v2/server.ts')).setup(context) : undefined,
};
