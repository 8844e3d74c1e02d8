import type {
  LanguageModelV3Content,
  LanguageModelV3GenerateResult,
  LanguageModelV3StreamPart,
  SharedV3Warning,
} from '@ai-sdk/provider';

/** The blocking call is the stream, gathered. */
export async function collect(
  stream: ReadableStream<LanguageModelV3StreamPart>,
): Promise<LanguageModelV3GenerateResult> {
  const content: LanguageModelV3Content[] = [];
  let warnings: SharedV3Warning[] = [];
  let block = { text: '' };
  for await (const part of stream) {
    switch (part.type) {
      case 'stream-start':
        warnings = part.warnings;
        break;
      case 'text-start':
      case 'reasoning-start': {
        const started = { type: part.type === 'text-start' ? 'text' : 'reasoning', text: '' } as const;
        content.push(started);
        block = started;
        break;
      }
      case 'text-delta':
      case 'reasoning-delta':
        block.text += part.delta;
        break;
      case 'tool-call':
      case 'tool-result':
        content.push(part);
        break;
      case 'error':
        throw part.error;
      case 'finish':
        return {
          content,
          warnings,
          finishReason: part.finishReason,
          usage: part.usage,
          providerMetadata: part.providerMetadata,
        };
    }
  }
  throw new Error('The stream ended without a finish part.');
}
