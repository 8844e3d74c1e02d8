import { type LanguageModelV3, NoSuchModelError } from '@ai-sdk/provider';
import type { Adapter } from '../adapter.ts';
import { providerId } from '../host.ts';
import type { AgyProvider } from '../public.d.ts';
import { collect } from '../write-parts/collect.ts';

export function providerOn(adapter: Adapter | Promise<Adapter>): AgyProvider {
  // A host asks for the provider only when one of its models is about to be used.
  const loading = import('./stream-call.ts');
  const engine = Promise.resolve(adapter).then(({ chats }) => chats.engine);
  engine.then((loaded) => loaded.preload()).catch(() => {});
  const languageModel = (modelId: string): LanguageModelV3 => ({
    specificationVersion: 'v3',
    provider: providerId,
    modelId,
    supportedUrls: {},
    doStream: async (request) => ({ stream: (await loading).streamCall(await adapter, modelId, request) }),
    async doGenerate(request) {
      const result = await collect((await loading).streamCall(await adapter, modelId, request));
      request.abortSignal?.throwIfAborted();
      return result;
    },
  });
  const lacking =
    (modelType: 'embeddingModel' | 'imageModel') =>
    (modelId: string): never => {
      throw new NoSuchModelError({ modelId, modelType });
    };
  return Object.assign(languageModel, {
    specificationVersion: 'v3' as const,
    languageModel,
    embeddingModel: lacking('embeddingModel'),
    imageModel: lacking('imageModel'),
    prewarm: async (modelId = 'default') => (await import('./prewarm.ts')).prewarm(await adapter, modelId),
    close: async () => (await engine).close(),
  });
}
