import { type LanguageModelV3, NoSuchModelError, type ProviderV3 } from '@ai-sdk/provider';
import { providerId } from '../hosts/host.ts';
import type { Runtime } from '../runtime.ts';
import { collect } from './collect.ts';
import { prewarm } from './prewarm.ts';
import { streamCall } from './stream-call.ts';

export interface AgyProvider extends ProviderV3 {
  (modelId: string): LanguageModelV3;
  /** Starts agy and one conversation now, so that the first call does not wait for them. */
  prewarm(modelId?: string): Promise<void>;
  /** Ends agy's processes. A script does not have to call it in order to exit. */
  close(): Promise<void>;
}

export function providerOn(runtime: Runtime): AgyProvider {
  // A host asks for the provider only when one of its models is about to be used.
  runtime.engine.preload().catch(() => {});
  const languageModel = (modelId: string): LanguageModelV3 => ({
    specificationVersion: 'v3',
    provider: providerId,
    modelId,
    supportedUrls: {},
    doStream: async (request) => ({ stream: streamCall(runtime, modelId, request) }),
    async doGenerate(request) {
      const result = await collect(streamCall(runtime, modelId, request));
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
    prewarm: (modelId = 'default') => prewarm(runtime, modelId),
    close: () => runtime.engine.close(),
  });
}
