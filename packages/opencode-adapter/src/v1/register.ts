import type { Config } from '@opencode-ai/plugin';
import type { Adapter } from '../adapter.ts';
import { namedModels } from '../config/host-config.ts';
import { providerId, providerName } from '../host.ts';
import { discoverModels, pickerModels } from '../models/picker.ts';
import { addPermissions } from './rules.ts';

/** Adds the provider, its models and our permission defaults to the host's config. What the user wrote wins. */
export async function register(
  config: Config,
  adapter: Adapter,
  createProvider: (options: object) => unknown,
): Promise<void> {
  const {
    chats: { engine },
    options,
  } = adapter;
  await discoverModels(engine);
  const given = config.provider?.[providerId];
  const modalities = { input: options.imageInput ? ['text', 'image'] : ['text'], output: ['text'] };
  const models = Object.entries(pickerModels(engine, options, namedModels(config))).map(([id, model]) => {
    const own: Partial<typeof model> = given?.models?.[id] ?? {};
    const abilities = { reasoning: true, tool_call: true, attachment: options.imageInput, modalities };
    return [id, { ...abilities, ...model, ...own, variants: { ...model.variants, ...own.variants } }];
  });
  config.provider = {
    ...config.provider,
    [providerId]: {
      name: providerName,
      ...given,
      // Whatever package the user named: this one reaches the plugin, and so the host's permission prompts.
      npm: new URL('./plugin-provider.js', import.meta.url).href,
      options: { ...given?.options, createProvider },
      models: Object.fromEntries(models),
    },
  };
  addPermissions(config);
}
