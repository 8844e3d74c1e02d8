// The package's published types. The build copies this file, and the source is checked against it.
import type { LanguageModelV3, ProviderV3 } from '@ai-sdk/provider';
import type { AgyOptions } from '@opencode-agy/chat';

/** agy as an AI SDK provider. It starts nothing until a model is called, and a bad option fails that call. */
export declare function createAgyProvider(options?: AgyOptions): AgyProvider;

export interface AgyProvider extends ProviderV3 {
  (modelId: string): LanguageModelV3;
  /** Starts agy and one conversation now, so that the first call does not wait for them. */
  prewarm(modelId?: string): Promise<void>;
  /** Ends agy's processes. A script does not have to call it in order to exit. */
  close(): Promise<void>;
}
