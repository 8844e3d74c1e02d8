import { setTimeout as sleep } from 'node:timers/promises';
import type { Model, Plugin, Provider } from '@opencode/plugin';
import type { Adapter } from '../adapter.ts';
import { providerId, providerName } from '../host.ts';
import { discoverModels, pickerModels } from '../models/picker.ts';

/** The host gives up on a plugin after five seconds. A list that takes longer appears when it comes. */
const firstListWaitMs = 3000;

/** Adds the provider and keeps its models current. Returns the way to stop. */
export async function register(
  context: Plugin.Context,
  { chats: { engine }, options }: Adapter,
  named: string[],
): Promise<() => void> {
  await Promise.race([discoverModels(engine), sleep(firstListWaitMs, undefined, { ref: false })]);
  const info = {
    id: providerId,
    name: providerName,
    activation: 'enabled',
    package: `aisdk:${providerId}`,
  } as Provider.Info;
  const capabilities = { tools: true, input: options.imageInput ? ['text', 'image'] : ['text'], output: ['text'] };
  const stop = engine.catalog.onChange(() => void context.provider.reload().catch(() => {}));
  await context.provider.transform((providers) => {
    const models = Object.entries(pickerModels(engine, options, named)).map(([id, { name, limit, variants }]) => ({
      ...{ id, modelID: id, providerID: providerId, name, limit, capabilities },
      variants: Object.entries(variants).map(([variant, settings]) => ({ id: variant, settings })),
      ...{ time: { released: 0 }, cost: [], status: 'active', enabled: true },
    }));
    // The host's types brand every id.
    providers.add({ info, models: models as unknown as Model.Info[] });
  });
  await context.integration.transform((integrations) => {
    integrations.update(providerId, (integration) => {
      integration.name = providerName;
    });
    integrations.method.update({ integrationID: providerId, method: { type: 'key', label: 'Gemini API key' } });
  });
  return stop;
}
