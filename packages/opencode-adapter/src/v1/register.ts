import type { Config } from '@opencode-ai/plugin';
import { namedModels } from '../config/host-config.ts';
import { providerId, providerName } from '../host.ts';
import type { Instance } from '../plugin/instance.ts';
import { ModelList } from '../plugin/model-list.ts';
import { providerOn } from '../provider/provider.ts';
import { inTui, readCommandLine, readTuiCommandLine } from './command-line.ts';

/**
 * Adds the provider and its models to the host's config. What the user wrote wins. The host reads the models only
 * once, so `onLateModels` is called if agy lists more of them afterwards, for the first time.
 */
export async function register(config: Config, instance: Instance, onLateModels: () => void): Promise<ModelList> {
  let registered: string[] | undefined;
  const list: ModelList = new ModelList(instance, namedModels(config), () => {
    const ids = Object.keys(list.entries());
    if (!list.startedWithoutList || !ids.some((id) => registered?.includes(id) === false)) return;
    registered = ids;
    onLateModels();
  });
  if (list.startedWithoutList) await doWithoutList(list);
  const given = config.provider?.[providerId];
  const entries = list.entries();
  registered = Object.keys(entries);
  const models = Object.entries(entries).map(([id, { input, ...model }]) => {
    const own: Partial<typeof model> = given?.models?.[id] ?? {};
    const modalities = { input, output: ['text'] };
    const abilities = { reasoning: true, tool_call: true, attachment: input.length > 1, modalities };
    // The host would multiply a price by the size of the context, which is not what a turn has used.
    return [id, { ...abilities, ...model, ...own, cost: undefined, variants: { ...model.variants, ...own.variants } }];
  });
  function createProvider({ apiKey }: { apiKey?: string }): unknown {
    instance.connectedKey = apiKey;
    if (apiKey) void list.discover();
    return providerOn(instance.adapter());
  }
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
  return list;
}

/**
 * `opencode run` and the TUI need only the model on their command line. `opencode models` is there to show the list,
 * and a server cannot be given it later without ending its clients' requests, so those two wait for it.
 */
async function doWithoutList(list: ModelList): Promise<void> {
  const commandLine = inTui ? await readTuiCommandLine() : readCommandLine();
  const hasClients = !inTui && /^(models|serve|web|acp|)$/.test(commandLine?.command ?? '');
  if (!commandLine || hasClients) await list.discovered;
  else list.named.push(...namedModels({ model: commandLine.model }));
}
