import { setTimeout as sleep } from 'node:timers/promises';
import type { Model, Plugin, Provider } from '@opencode/plugin';
import { providerId, providerName } from '../host.ts';
import type { Instance } from '../plugin/instance.ts';
import { ModelList } from '../plugin/model-list.ts';

const firstListGraceMs = 3000;

export interface Registration {
  list: ModelList;
  /** Every provider that the host knows of, connected or not. */
  catalogue(): { id: string; models: object }[];
  close(): Promise<void>;
}

/** Adds the provider and keeps its models current. They arrive when agy has listed them. */
export async function register(context: Plugin.Context, instance: Instance, named: string[]): Promise<Registration> {
  const list = new ModelList(instance, named, () => void context.provider.reload().catch(() => {}));
  const info = { id: providerId, name: providerName, activation: 'enabled', package: `aisdk:${providerId}` };
  let registered: string[] = [];
  let known: readonly { provider: Provider.Info; models: ReadonlyMap<string, Model.Info> }[] = [];
  await context.provider.transform((providers) => {
    known = providers.list();
    const models = Object.entries(list.entries()).map(([id, { name, limit, variants, input }]) => ({
      ...{ id, modelID: id, providerID: providerId, name, limit },
      capabilities: { tools: true, input, output: ['text'] },
      variants: Object.entries(variants).map(([variant, settings]) => ({ id: variant, settings })),
      ...{ time: { released: 0 }, cost: [], status: 'active', enabled: true },
    }));
    registered = models.map(({ id }) => id);
    // The host's types brand every id.
    providers.add({ info: info as Provider.Info, models: models as unknown as Model.Info[] });
  });
  await context.integration.transform((integrations) => {
    integrations.update(providerId, (integration) => {
      integration.name = providerName;
    });
    integrations.method.update({ integrationID: providerId, method: { type: 'key', label: 'Gemini API key' } });
  });

  let wasPrompted = false;
  // The host looks the model up after this hook. agy itself then says whether it has it.
  if (list.startedWithoutList)
    await context.session.hook('prompt', async ({ sessionID }) => {
      wasPrompted = true;
      const { model } = await context.session.get({ sessionID });
      if (model?.providerID !== providerId || registered.includes(model.id)) return;
      list.named.push(model.id);
      await context.provider.reload();
    });

  return {
    list,
    catalogue: () => known.map(({ provider, models }) => ({ id: provider.id, models: Object.fromEntries(models) })),
    async close() {
      list.close();
      // `opencode models --standalone` ends before agy has answered, and would else never get a list to show.
      if (list.startedWithoutList && !wasPrompted)
        await Promise.race([list.discovered, sleep(firstListGraceMs, undefined, { ref: false })]);
    },
  };
}

/**
 * The host would multiply a price by the size of the context, which is not what a turn has used. It applies the config
 * after the transforms of a plugin's start, so this one is added at the first prompt.
 */
export async function dropCosts(context: Plugin.Context): Promise<void> {
  let added: Promise<unknown> | undefined;
  await context.session.hook('prompt', async () => {
    added ??= context.model.transform((models) => {
      for (const { id } of models.list(providerId)) models.update(providerId, id, (model) => void model.cost.splice(0));
    });
    await added;
  });
}
