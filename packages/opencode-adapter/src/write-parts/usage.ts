import type { LanguageModelV3Usage } from '@ai-sdk/provider';
import type { Usage } from '@opencode-agy/engine';

/**
 * The hosts read input plus output as the size of the context, and compact by it. agy sums its counts over all the
 * model calls of a turn, so they are scaled to the size of the last call. `raw` keeps the sums.
 */
export function toUsage(usage: Usage): LanguageModelV3Usage {
  const spentInput = usage.input + usage.cacheRead;
  const context = usage.context || spentInput + usage.output;
  const output = Math.min(usage.output, context);
  const input = context - output;
  const cacheRead = spentInput > 0 ? Math.round((input * usage.cacheRead) / spentInput) : 0;
  const reasoning = Math.min(usage.thinking, output);
  return {
    inputTokens: { total: input, noCache: input - cacheRead, cacheRead, cacheWrite: 0 },
    outputTokens: { total: output, text: output - reasoning, reasoning },
    raw: { ...usage },
  };
}
